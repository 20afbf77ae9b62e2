"""What the use cases need from the world. Each call may raise UnavailableError."""

from collections.abc import Awaitable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from msgspec import Struct

from arcdock.ingest.model.arc import Arc, ArcStatus, SyncState
from arcdock.kernel.edits import Decide
from arcdock.kernel.submission import Outcome


class ArcStore(Protocol):
    def change[R](self, id: str, decide: Decide[Arc, R], size: int = 0) -> Awaitable[R]:
        """Stores the record and its crate together or not at all, in the order of the calls.

        After UnavailableError the change may or may not be stored.
        """

    async def get(self, id: str) -> Arc | None: ...

    async def with_attachments(self, ids: Sequence[str]) -> Iterable[tuple[Arc, bytes]]:
        """Each ARC that exists, with the crate of that very revision."""


class ArcFilter(Struct, frozen=True):
    rdis: frozenset[str] | None = None
    status: ArcStatus | None = None
    sync: SyncState | None = None
    words: tuple[str, ...] = ()
    converter_below: int = 0


class ArcCounts(Struct, frozen=True):
    rdi: str
    active: int
    missing: int
    deleted: int
    pending: int
    synced: int
    failed: int
    unverified: int
    oldest_owed: datetime | None


class Tally(Struct, frozen=True):
    new: int
    changed: int
    unchanged: int
    pending: int
    synced: int
    failed: int
    unverified: int
    last_upload: datetime | None


class Queue(NamedTuple):
    rdi: str
    large: bool


class ArcIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def page(self, matching: ArcFilter, after: tuple[str, str], limit: int) -> list[Arc]:
        """In the order of RDI and identifier."""

    async def counts(self, rdis: frozenset[str] | None) -> list[ArcCounts]: ...

    async def tally(self, harvest_id: str) -> Tally: ...

    async def harvested(
        self, harvest_id: str, outcome: Outcome, after: str, skip: int, limit: int
    ) -> list[str]:
        """Identifiers, in order."""

    async def unseen(
        self, rdi: str, harvest_id: str, since: datetime, status: ArcStatus, after: str, limit: int
    ) -> list[str]:
        """Identifiers that some harvest has sent, but nobody since that one began, in order."""

    async def missing_before(self, time: datetime, limit: int) -> list[str]:
        """ARC ids."""

    async def owed_counts(self) -> dict[Queue, int]: ...

    async def owed(self, queue: Queue, after: str, limit: int) -> list[str]:
        """Identifiers, in order."""


class Announcer(Protocol):
    """Messages may be lost: the record says what is owed, and the sweep sends it again."""

    async def sync_owed(self, queue: Queue, arc_id: str) -> None:
        """Never raises or waits."""

    async def arc_changed(self, arc: Arc) -> None:
        """Never raises or waits."""

    async def arc_synced(self, arc: Arc) -> None:
        """Never raises or waits."""

    async def queue_lengths(self, queues: Iterable[Queue]) -> dict[Queue, int]: ...
