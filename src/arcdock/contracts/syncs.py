"""What ingest and gitsync both know of a sync."""

from datetime import datetime
from enum import StrEnum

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
    project_id: str = ""
    head: str = ""
    adjustments: tuple[str, ...] = ()
    converter: int = 0
    error: str | None = None
    git_revision: int = 0
    git_changed_at: datetime | None = None
    cause: str = ""


class SyncRetry(Struct, frozen=True):
    """An attempt has failed, and another follows after some seconds."""

    arc_id: str
    ticket: int
    error: str
    seconds: float
    # Above 0, nothing has failed yet: that many lone conversions in a row have begun and not ended.
    lone_tries: int = 0


class Pause(Struct, frozen=True):
    """Why the syncs of one RDI wait, or with no RDI those of all."""

    reason: str
    rdi: str = ""
    attempts: int = 0
    next_attempt: datetime | None = None


class Heartbeat(Struct, frozen=True):
    """What each gitsync tells each ingest every few seconds. A pause writes to no document."""

    replica: str
    pauses: tuple[Pause, ...]


class Lane(StrEnum):
    """Each RDI has one queue of each kind."""

    SMALL = "small"
    LARGE = "large"
    BACKGROUND = "background"


class Backlog(Struct, frozen=True):
    """One queue. Sequence numbers are the stream's, and grow with each message."""

    undelivered: int
    unacknowledged: int
    delivered_up_to: int
    published_up_to: int


class ListedRepository(Struct, frozen=True):
    # The last step of its path.
    name: str
    url: str
    # Both are empty for a repository on disk.
    project_id: str = ""
    visibility: str = ""
