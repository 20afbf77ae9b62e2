"""What the use cases need from the world. Each call may raise UnavailableError."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from msgspec import Struct

from arcdock.contracts.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.contracts.syncs import Backlog, Lane, Pause
from arcdock.ingest.arcs.model.arc import Arc, Archived, ArcStatus, SyncState
from arcdock.kernel.edits import DocumentStore
from arcdock.sources.identity.evidence import Evidence

type ArcStore = DocumentStore[Arc]
type ArchiveStore = DocumentStore[Archived]


class ArcFilter(Struct, frozen=True):
    rdis: frozenset[str] | None = None
    status: ArcStatus | None = None
    sync: SyncState | None = None
    converter_below: int = 0

    @property
    def shows_erased(self) -> bool:
        """Erased ARCs are listed only when asked for, or while their removal is owed."""
        return self.status is ArcStatus.ERASED or self.sync in (SyncState.PENDING, SyncState.FAILED)


class Queue(NamedTuple):
    rdi: str
    lane: Lane


class ArcIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def page(self, matching: ArcFilter, after: tuple[str, str], limit: int) -> list[Arc]:
        """The matching ARCs after this RDI and identifier, in that order."""

    async def total(self, matching: ArcFilter) -> int:
        """How many ARCs match. It ignores `converter_below`."""

    async def returned(self, harvest_id: str, after: str, limit: int) -> list[str]:
        """The identifiers of the ARCs that the harvest brought back, in order."""

    async def counts(self, rdis: frozenset[str] | None) -> list[ArcCounts]: ...

    async def tally(self, harvest_id: str) -> Tally: ...

    async def harvested(self, query: HarvestedQuery) -> list[str]: ...

    async def unseen(self, query: UnseenQuery) -> list[str]: ...

    async def active_at(self, rdi: str, time: datetime) -> int:
        """How many ARCs were active then."""

    async def missing_before(self, time: datetime, limit: int) -> list[str]:
        """The ids of the ARCs that have been missing since before that time."""

    async def owed_queues(self) -> list[Queue]: ...

    async def due(self, queue: Queue, by: datetime, after: str, limit: int) -> list[str]:
        """Identifiers whose sync, or its next attempt, was due by that time, in order."""

    async def to_archive(
        self, now: datetime, pause: timedelta, limit: int
    ) -> list[tuple[str, int]]:
        """The id and size of each ARC with crates to archive or discard. It may lag a little.

        While such ARCs keep changing, with less than `pause` between, it gives only the urgent
        ones.
        """

    async def open_erasures(self) -> list[Arc]:
        """ARCs whose erasure is not complete. It may lag a little."""

    async def ever_erased(self) -> list[Arc]:
        """All ARCs that were erased, also those that have returned since."""


class ErasedDatasets(Protocol):
    """Recognises erased datasets under any identifier, by this replica's index, which may lag."""

    async def catch_up(self) -> None:
        """Brings the index up to date, as far as it can in a short time. Never raises."""

    async def are_known(self) -> bool:
        """False while the index is being built or rewritten."""

    async def require_known(self) -> None:
        """Waits a while for the index to be built, which the methods below need."""

    def any_in(self, rdi: str) -> bool: ...

    def arc_of(self, rdi: str, identifier: str, upload: Evidence) -> str | None:
        """The id of the erased ARC that is the upload's dataset, unless an operator has
        allowed it."""

    async def digests_of(self, arc: Arc) -> tuple[str, tuple[str, ...]]:
        """For an ARC that is about to be erased: a key, and its signs' digests under that key."""


class Changes(Protocol):
    async def page(
        self, rdis: frozenset[str] | None, after: str, size: int
    ) -> tuple[list[Arc], str]:
        """The ARCs whose content or status changed since `after`, as they are now, and a new
        cursor.

        The list is empty only if every change that was acknowledged before the call has been given.
        """


class Announcer(Protocol):
    """Messages may be lost: the record says what is owed, and the sweep sends it again."""

    async def sync_owed(self, queue: Queue, arc_id: str) -> None:
        """Never raises or waits."""

    async def arc_changed(self, arc: Arc) -> None:
        """Never raises or waits."""

    async def arc_synced(self, arc: Arc) -> None:
        """Never raises or waits."""

    async def backlogs(self, queues: Iterable[Queue]) -> dict[Queue, Backlog]:
        """Those of the queues that hold messages."""

    def pause_of(self, rdi: str) -> Pause | None:
        """Why none of the RDI's syncs can go on now."""
