"""What ingest and gitsync both know of a sync."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

# A crate above this size is synced in the large lane, so that it holds up no small one.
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
    # Above 0, nothing has failed: gitsync is converting the crate alone, and this counts such tries
    # in a row. The count stays only if gitsync is killed meanwhile.
    lone_tries: int = 0
    # If set, nothing has failed: gitsync sees the project with this id, and deletes it next.
    deleting: str = ""


class Pause(Struct, frozen=True):
    """Why the syncs of one RDI wait, or with no RDI those of all."""

    reason: str
    rdi: str = ""
    attempts: int = 0
    next_attempt: datetime | None = None


class Heartbeat(Struct, frozen=True):
    """What each gitsync tells each ingest every few seconds, so that no pause need be stored."""

    replica: str
    pauses: tuple[Pause, ...]


class Lane(StrEnum):
    """The kinds of sync queue. Each RDI has one of each, so that none holds up the others."""

    SMALL = "small"
    LARGE = "large"
    BACKGROUND = "background"


class Backlog(Struct, frozen=True):
    """The state of one queue. Sequence numbers are the stream's, and grow with each message."""

    undelivered: int
    unacknowledged: int
    delivered_up_to: int
    published_up_to: int


class ListedRepository(Struct, frozen=True):
    # The last step of the repository's path.
    name: str
    url: str
    # Both are empty for a repository on disk.
    project_id: str = ""
    visibility: str = ""
