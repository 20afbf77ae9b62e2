"""An ARC's record. It is stored as it stands here: a change of a field is a change of format."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from arcdock.contracts.corrections import Correction
from arcdock.contracts.submission import Outcome, Source
from arcdock.contracts.syncs import LARGE_CRATE, Lane
from arcdock.crate.fingerprint import Fingerprint
from arcdock.kernel.edits import ATTACHMENT
from arcdock.kernel.ids import arc_id_of

EVENTS_KEPT = 100


class ArcStatus(StrEnum):
    ACTIVE = "ACTIVE"
    MISSING = "MISSING"
    DELETED = "DELETED"
    ERASED = "ERASED"


class SyncState(StrEnum):
    PENDING = "PENDING"
    SYNCED = "SYNCED"
    FAILED = "FAILED"
    UNVERIFIED = "UNVERIFIED"


class EventType(StrEnum):
    ARC_CREATED = "ARC_CREATED"
    ARC_UPDATED = "ARC_UPDATED"
    ARC_MARKED_MISSING = "ARC_MARKED_MISSING"
    ARC_MARKED_DELETED = "ARC_MARKED_DELETED"
    ARC_RESTORED = "ARC_RESTORED"
    GIT_PUSH_SUCCESS = "GIT_PUSH_SUCCESS"
    GIT_PUSH_FAILED = "GIT_PUSH_FAILED"


class Event(Struct, frozen=True):
    timestamp: datetime
    type: EventType
    message: str
    revision: int = 0


class Mark(Struct, frozen=True, omit_defaults=True):
    """What a harvest's upload did. It stays until that harvest's report is stored."""

    outcome: Outcome
    hash: str
    at: datetime
    # In a cluster, until the upload is confirmed: no client relies on it yet.
    tentative: bool = False
    # A merger chose it over a rival.
    contested: bool = False
    # Where the upload changed them: the filled properties before it, and those that it emptied.
    had: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()


class Sync(Struct, frozen=True, omit_defaults=True):
    state: SyncState
    # The outbox. Each piece of owed work takes the next ticket, and only its report clears it.
    ticket: int = 0
    reported_ticket: int = 0
    owed_since: datetime | None = None
    requested: bool = False
    repair: bool = False
    # Part of an upgrade, which goes behind uploads.
    background: bool = False
    # Failed attempts at the owed work. `error` then has the last one's cause.
    attempts: int = 0
    next_attempt: datetime | None = None
    # Conversions in a row that gitsync began alone and has not ended.
    lone_tries: int = 0
    # What is known to be in git.
    revision: int = 0
    commit: str | None = None
    url: str | None = None
    project_id: str = ""
    # Projects that it had before, and that were moved away or deleted. An erasure must reach them.
    former_projects: tuple[str, ...] = ()
    # The repository's newest commit, packed by gitsync so that its next push needs no fetch.
    head: str = ""
    converter: int = 0
    adjustments: tuple[str, ...] = ()
    error: str | None = None
    # Names the cause of a failure for good.
    cause: str = ""
    # Formats 1 and 2 stored the project's id and the head as one text. It is empty once read.
    remote_state: str = ""

    def __post_init__(self) -> None:
        if self.remote_state:
            project_id, _, head = self.remote_state.partition(" ")
            force_setattr(self, "project_id", project_id)
            force_setattr(self, "head", head)
            force_setattr(self, "remote_state", "")

    def at_project(self, project_id: str) -> "Sync":
        """With no id, the project stays the same."""
        if project_id in ("", self.project_id):
            return self
        former = (
            id for id in (*self.former_projects, self.project_id) if id not in ("", project_id)
        )
        return replace(self, project_id=project_id, former_projects=tuple(former))

    def untried(self) -> "Sync":
        return replace(self, background=False, attempts=0, next_attempt=None, lone_tries=0)


class Origin(Struct, frozen=True, omit_defaults=True):
    harvest_id: str | None = None
    client_id: str | None = None
    # The harvest whose revert made the revision.
    reverts: str | None = None
    # The number that its sender was told. A race or a restore may raise the revision's later.
    number: int = 0
    # As for a mark.
    tentative: bool = False
    # The fields whose corrections made the revision. Only lists have it: it is never stored.
    corrects: tuple[str, ...] = ()


class Revision(Struct, frozen=True, array_like=True):
    revision: int
    at: datetime
    hash: str
    size: int
    origin: Origin
    # The name under which its crate is attached to the ARC; None once that is in the archive.
    attachment: str | None
    # The key of the revision from which the archive holds it as a delta.
    base: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.at)


def key_of(at: datetime) -> str:
    """Names a revision's crate. Unlike its number, its time never changes."""
    return f"{at.timestamp():.6f}"


class Archived(Struct, frozen=True, omit_defaults=True):
    """A document of the archive. Its attachment is a crate, or a delta from the base's."""

    id: str
    base: str | None = None
    emptied: bool = False


class Wait(Struct, frozen=True, array_like=True):
    """What one part of an erasure last said that it waits for. Empty once that part is done."""

    cause: str
    at: datetime


class Erasure(Struct, frozen=True, omit_defaults=True):
    at: datetime
    by: str | None
    reason: str
    # The last revision that was erased.
    revision: int
    # The last ticket from before the erasure or, once the ARC has returned, from before that.
    ticket: int
    # The repository has been removed once.
    removed: bool = False
    # The text is gone from every store but git, and the erasure is in the ledger.
    purged: bool = field(default=False, name="reports_cleared")
    allowed: bool = False
    # Digests by which the dataset is recognised under another identifier, and their key.
    key: str = ""
    signs: tuple[str, ...] = ()
    # The GitLab project that gitsync has seen deleted. GitLab's 404 alone would not tell that.
    removed_project: str = ""
    # When it was done again, because a restore had undone it.
    redone: datetime | None = None
    # By replica, and for the ledger. It is emptied once all are done.
    waits: dict[str, Wait] = field(default_factory=dict)

    @property
    def began(self) -> datetime:
        return self.redone or self.at


class StoredCorrection(Correction, frozen=True, omit_defaults=True):
    """An entry in an ARC's log of corrections. One with no value ends its field's correction."""

    # The revision number that it took, and the key of the crate that was the newest then.
    revision: int = 0
    crate: str = ""
    # A digest of what the source said when it was made.
    replaces: str = ""
    # The hash of the crate that it was last compared with, and the start of what that says.
    compared: str = ""
    source_says: str = ""
    # A digest of what that crate says, if that is something new.
    overtaken: str = ""


class Arc(Struct, frozen=True, omit_defaults=True):
    rdi: str
    identifier: str
    name: str | None
    revision: int
    fingerprint: Fingerprint
    size: int
    status: ArcStatus
    first_seen: datetime
    last_seen: datetime
    last_changed: datetime
    sync: Sync
    changes: str = ""
    first_harvest_id: str | None = None
    last_harvest_id: str | None = None
    last_changed_harvest_id: str | None = None
    missing_since: datetime | None = None
    source: Source | None = None
    marks: dict[str, Mark] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    # When the latest upload reached arcdock. It orders uploads that are delayed on their way here.
    last_received: datetime | None = None
    # The hash under `fingerprint.rule`, where that rule is later than the revision and gives
    # another. The revision keeps its first hash, by which git and clients know it.
    rehash: str | None = None
    origin: Origin = Origin()
    # The name under which the newest crate is attached.
    attachment: str = ATTACHMENT
    # Oldest first.
    past: tuple[Revision, ...] = ()
    # Keys of revisions that have expired or were erased, and that the archive may still hold.
    discarded: tuple[str, ...] = ()
    # Hashes of content that was reverted.
    blocked: tuple[str, ...] = ()
    # For each property that a harvest emptied, that harvest. It may have been filled since.
    lost: dict[str, str] = field(default_factory=dict)
    # The latest. It stays when the ARC returns.
    erasure: Erasure | None = None
    # Oldest first. The latest entry of each field counts.
    corrections: tuple[StoredCorrection, ...] = ()

    @property
    def in_force(self) -> tuple[StoredCorrection, ...]:
        """The corrections that show, in the order of their fields' names."""
        if not self.corrections:
            return ()
        latest = {one.field: one for one in self.corrections}
        return tuple(latest[field] for field in sorted(latest) if latest[field].value)

    @property
    def last_modified(self) -> datetime:
        """The latest change of the crate or of a correction."""
        return max([self.last_changed, *(one.timestamp for one in self.corrections[-1:])])

    @property
    def revisions(self) -> tuple[Revision, ...]:
        """All that are kept, oldest first."""
        if self.status is ArcStatus.ERASED:
            return ()
        content = self.last_changed, self.fingerprint.hash, self.size
        return *self.past, Revision(self.revision, *content, self.origin, self.attachment)

    @property
    def attachments(self) -> dict[str, str]:
        """Their names by the keys of their revisions, the newest first."""
        return {one.key: one.attachment for one in reversed(self.revisions) if one.attachment}

    @property
    def arc_id(self) -> str:
        return arc_id_of(self.identifier, self.rdi)

    @property
    def lane(self) -> Lane:
        if self.sync.background:
            return Lane.BACKGROUND
        return Lane.LARGE if self.size > LARGE_CRATE else Lane.SMALL

    @property
    def content_hash(self) -> str:
        return self.rehash or self.fingerprint.hash

    @property
    def active_since(self) -> datetime:
        returns = (event for event in reversed(self.events) if event.type is EventType.ARC_RESTORED)
        return next((event.timestamp for event in returns), self.first_seen)

    def noting(self, type: EventType, message: str, at: datetime) -> "Arc":
        event = Event(at, type, message, self.revision)
        return replace(self, events=(*self.events, event)[-EVENTS_KEPT:])

    def owing(self, at: datetime) -> "Arc":
        """Owes work on the repository, such as archiving, that leaves its content as it is."""
        since = self.sync.owed_since or at
        sync = replace(self.sync, ticket=self.sync.ticket + 1, owed_since=since)
        return replace(self, sync=sync.untried())

    def pending(self, at: datetime) -> "Arc":
        """Owes a sync of the content."""
        sync = replace(self.owing(at).sync, state=SyncState.PENDING, error=None, cause="")
        return replace(self, sync=sync)
