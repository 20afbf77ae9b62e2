"""What the use cases need from the world. Each call may raise UnavailableError."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence, Set
from datetime import datetime
from typing import Protocol

from arcdock.contracts.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.contracts.submission import Receipt, Submission
from arcdock.harvest.harvests.model.harvest import ErrorGroup, Harvest, HarvestStatus, Rejection
from arcdock.kernel.edits import DocumentStore

type HarvestStore = DocumentStore[Harvest]


class HarvestIndex(Protocol):
    async def newest(
        self, rdis: frozenset[str] | None, status: HarvestStatus | None, skip: int, limit: int
    ) -> list[Harvest]: ...

    async def newest_of_each_rdi(
        self, rdis: frozenset[str] | None, *, full_only: bool = False
    ) -> list[Harvest]:
        """With `full_only`, among the completed harvests that are not partial."""

    async def last_ended_of_each_rdi(
        self, rdis: frozenset[str], *, opened_as_full: bool = False
    ) -> list[Harvest]:
        """Of the harvests that have ended, the one that began last."""

    async def with_large_losses(self, ids: Set[str]) -> list[Harvest]:
        """Those among the ids that emptied a property in many ARCs."""

    async def first_starts(self) -> dict[str, datetime]:
        """When each RDI's first harvest began."""

    async def starts(self, rdi: str, limit: int) -> list[datetime]:
        """When the RDI's latest harvests began, newest first."""

    async def with_rejections(self, rdi: str, since: datetime | None) -> list[str]:
        """The ids of the RDI's harvests that may have rejected an upload since then."""

    async def overlapping(self, rdi: str, since: datetime) -> list[str]:
        """The ids of the RDI's harvests that had not ended by then."""

    async def unsettled(self) -> list[Harvest]: ...


class Rejections(Protocol):
    async def add(self, key: str, rejection: Rejection, rdi: str = "") -> None:
        """Keeps the first of those with the same key in a harvest."""

    async def oldest(self, harvest_id: str, skip: int, limit: int) -> list[Rejection]: ...

    def in_pages(self, harvest_id: str) -> AsyncIterator[list[Rejection]]:
        """Oldest first, and each once, even while more are added."""

    async def count_identifiers(self, harvest_id: str) -> int:
        """How many different ones were rejected."""

    async def among(
        self, identifiers: Sequence[str], harvest: Harvest, others: Sequence[str] = ()
    ) -> set[str]:
        """Those rejected in the harvest, or since it began in one of the `others`."""

    async def groups(self, harvest_id: str) -> list[ErrorGroup]:
        """Every cause, the most frequent first."""

    def latest_of_each_crate(
        self, harvest_ids: Sequence[str], since: datetime | None
    ) -> AsyncGenerator[list[Rejection]]:
        """Newest first, in pages of up to 1000. Leaves out the superseded and the erased."""

    async def nameless_locations(self, rdi: str) -> set[str]:
        """Where the RDI's rejections with no identifier came from, unless they are superseded."""

    async def supersede(self, rdi: str, locations: Set[str]) -> None:
        """Notes that a crate with an identifier has since come from each of those locations."""


# A rejection, or the identifier of an ARC.
type ReportRow = Rejection | str


class ReportPages(Protocol):
    async def put(self, id: str, rows: list[ReportRow]) -> None: ...

    async def get(self, id: str) -> list[ReportRow]: ...


class Arcs(Protocol):
    """The ingest service. Each answer shows every upload that was acknowledged before the call."""

    async def submit(
        self,
        harvest: Harvest,
        submissions: Sequence[Submission],
        received: Sequence[datetime],
        reported: Sequence[str],
        *,
        brief: bool,
    ) -> tuple[list[Receipt], list[str]]:
        """The receipts, and the other harvests whose marks those ARCs still carry.

        The marks of the `reported` harvests are dropped on the way.
        """

    async def tally(self, harvest_id: str) -> Tally: ...

    async def harvested(self, query: HarvestedQuery) -> list[str]: ...

    async def unseen(self, query: UnseenQuery) -> list[str]: ...

    async def counts(self) -> list[ArcCounts]: ...

    async def active_at(self, rdi: str, time: datetime) -> int: ...

    async def identifier(self, rdi: str, arc_id: str) -> str | None:
        """None unless the RDI has that ARC, and empty if it was erased."""

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> int:
        """Leaves alone any that has been seen since the harvest began. Tells how many of them it
        has marked, now or before."""

    async def retire_missing(self, before: datetime) -> int:
        """Marks some of those missing since before that time as DELETED; tells how many."""


class Announcer(Protocol):
    async def harvest_ended(self, harvest: Harvest) -> None:
        """Never raises or waits."""
