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
        """Stores a rejection, unless the harvest already has one with this key."""

    async def oldest(self, harvest_id: str, skip: int, limit: int) -> list[Rejection]: ...

    def in_pages(self, harvest_id: str) -> AsyncIterator[list[Rejection]]:
        """The harvest's rejections, oldest first and each once, even while more are added."""

    async def count_identifiers(self, harvest_id: str) -> int:
        """How many different identifiers the harvest has rejected."""

    async def among(
        self, identifiers: Sequence[str], harvest: Harvest, others: Sequence[str] = ()
    ) -> set[str]:
        """The identifiers rejected in the harvest, or in one of the `others` since it began."""

    async def groups(self, harvest_id: str) -> list[ErrorGroup]:
        """The harvest's rejections grouped by cause, the most frequent first."""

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
        """The ARC's identifier. None unless the RDI has that ARC, and empty if it was erased."""

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> int:
        """Marks the ARCs as missing, except any that has been seen since the harvest began.

        Returns how many of them this harvest has marked, now or in an earlier attempt.
        """

    async def retire_missing(self, before: datetime) -> int:
        """Marks a batch of the ARCs missing since before then as DELETED, and returns how many."""


class Announcer(Protocol):
    async def harvest_ended(self, harvest: Harvest) -> None:
        """Never raises or waits."""
