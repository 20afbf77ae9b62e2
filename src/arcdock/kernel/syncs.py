"""What ingest and gitsync both know of a sync."""

from datetime import datetime

from msgspec import Struct

# Above this a crate's sync goes into a queue of its own, so that it holds up no small one.
LARGE_CRATE = 256 << 10


class SyncReport(Struct, frozen=True):
    arc_id: str
    ticket: int
    revision: int
    arc_hash: str
    commit: str | None = None
    url: str | None = None
    remote_state: str = ""
    adjustments: tuple[str, ...] = ()
    converter: int = 0
    error: str | None = None
    git_revision: int = 0
    git_changed_at: datetime | None = None
