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
    """What one harvest's upload did to the ARC. It stays until that harvest's report is stored."""

    outcome: Outcome
    hash: str
    at: datetime
    # True in a cluster until the upload is confirmed (see confirming.py).
    tentative: bool = False
    # A merge of conflicting versions chose this mark over a rival one.
    contested: bool = False
    # If the upload changed which properties are filled: those filled before, and those it emptied.
    had: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()


class Sync(Struct, frozen=True, omit_defaults=True):
    state: SyncState
    # The ticket rises whenever work on the repository becomes owed. Only a report with the newest
    # ticket clears `owed_since`.
    ticket: int = 0
    reported_ticket: int = 0
    owed_since: datetime | None = None
    requested: bool = False
    repair: bool = False
    # The sync takes the background lane, as in an upgrade, and so waits behind uploads.
    background: bool = False
    # Failed attempts at the owed work. `error` then has the last one's cause.
    attempts: int = 0
    next_attempt: datetime | None = None
    # How often in a row gitsync began to convert this crate alone and did not finish, as when
    # killed.
    lone_tries: int = 0
    # What is known to be in git.
    revision: int = 0
    commit: str | None = None
    url: str | None = None
    project_id: str = ""
    # The ARC's earlier projects, since moved away or deleted. An erasure must remove them too.
    former_projects: tuple[str, ...] = ()
    # The project that gitsync has seen and begun to delete. If it is not found later, it is gone.
    deleting: str = ""
    # The repository's newest commit, packed by gitsync so that its next push needs no fetch.
    head: str = ""
    converter: int = 0
    adjustments: tuple[str, ...] = ()
    error: str | None = None
    # A code for the cause of a final failure.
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
        """Moves on to this project and remembers the former one. An empty id changes nothing."""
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
    # The revision number that the sender was told. A race or a restore may renumber the revision.
    number: int = 0
    # True in a cluster until the upload is confirmed (see confirming.py).
    tentative: bool = False
    # The corrected fields, if a correction made the revision. It is set for lists, never stored.
    corrects: tuple[str, ...] = ()
    # A random number that stands for the replica. Only with it does a time identify an upload.
    writer: int = 0


class Revision(Struct, frozen=True, array_like=True):
    revision: int
    at: datetime
    hash: str
    size: int
    origin: Origin
    # The name under which its crate is attached to the ARC; None once that is in the archive.
    attachment: str | None
    # If the archive holds the crate as a delta, the key of the revision that it builds on.
    base: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.at)


def key_of(at: datetime) -> str:
    """The key of a revision's crate. It is the revision's time, since its number may change."""
    return f"{at.timestamp():.6f}"


class Archived(Struct, frozen=True, omit_defaults=True):
    """A document of the archive. Its attachment is a crate, or a delta from the base's."""

    id: str
    base: str | None = None
    emptied: bool = False


class Wait(Struct, frozen=True, array_like=True):
    """What a replica, or the ledger, last said that an erasure waits for there. No cause: done."""

    cause: str
    at: datetime


class Erasure(Struct, frozen=True, omit_defaults=True):
    at: datetime
    by: str | None
    reason: str
    # The last revision that was erased.
    revision: int
    # Syncs up to this ticket began before the erasure or, if the ARC has returned, before that.
    ticket: int
    # The first of the repository's two removals is done (see `removal_reported`).
    removed: bool = False
    # The text is gone from every store but git, and the erasure is in the ledger.
    purged: bool = field(default=False, name="reports_cleared")
    allowed: bool = False
    # The digests of the dataset's signs, by which it is recognised under another identifier, and
    # the key that they were made with.
    key: str = ""
    signs: tuple[str, ...] = ()
    # The GitLab project that gitsync has seen deleted. GitLab's 404 alone would not tell that.
    removed_project: str = ""
    # When the erasure was done again, because a restore had undone it.
    redone: datetime | None = None
    # What the erasure waits for, by replica and for the ledger. It is emptied once all are done.
    waits: dict[str, Wait] = field(default_factory=dict)

    @property
    def began(self) -> datetime:
        return self.redone or self.at


class StoredCorrection(Correction, frozen=True, omit_defaults=True):
    """An entry in an ARC's log of corrections. One with no value ends its field's correction."""

    # The revision number that the entry took, and the key of the crate that was the newest then.
    revision: int = 0
    crate: str = ""
    # A digest of the source's value when the correction was made.
    replaces: str = ""
    # The hash of the crate that the entry was last compared with, and that crate's value, cut
    # short.
    compared: str = ""
    source_says: str = ""
    # A digest of that crate's value, if the source has changed it since the correction was made.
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
    # The content's hash under today's fingerprint rule, if it differs from the revision's. The
    # revision keeps its first hash, by which git and clients know it.
    rehash: str | None = None
    origin: Origin = Origin()
    # The name under which the newest crate is attached.
    attachment: str = ATTACHMENT
    # The earlier revisions, oldest first.
    past: tuple[Revision, ...] = ()
    # Keys of revisions that have expired or were erased, and that the archive may still hold.
    discarded: tuple[str, ...] = ()
    # Hashes of content that was reverted, and is therefore refused.
    blocked: tuple[str, ...] = ()
    # For each property that a harvest emptied, that harvest. It may have been filled since.
    lost: dict[str, str] = field(default_factory=dict)
    # The latest erasure. It stays when the ARC returns.
    erasure: Erasure | None = None
    # The log of corrections, oldest first. The latest entry of each field counts.
    corrections: tuple[StoredCorrection, ...] = ()

    @property
    def in_force(self) -> tuple[StoredCorrection, ...]:
        """The corrections that apply now, in the order of their fields' names."""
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
        """The revisions that are kept, oldest first, and the current one last."""
        if self.status is ArcStatus.ERASED:
            return ()
        content = self.last_changed, self.fingerprint.hash, self.size
        return *self.past, Revision(self.revision, *content, self.origin, self.attachment)

    @property
    def attachments(self) -> dict[str, str]:
        """The names of the attached crates by their revisions' keys, the newest first."""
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
        """The ARC with work owed on its repository, such as archiving, that changes no content."""
        since = self.sync.owed_since or at
        sync = replace(self.sync, ticket=self.sync.ticket + 1, owed_since=since)
        return replace(self, sync=sync.untried())

    def pending(self, at: datetime) -> "Arc":
        """The ARC with a sync of its content owed."""
        sync = replace(self.owing(at).sync, state=SyncState.PENDING, error=None, cause="")
        return replace(self, sync=sync)
