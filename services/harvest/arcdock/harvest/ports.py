"""What the use cases need from the world. Each call may raise UnavailableError."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from arcdock.harvest.model.harvest import ErrorGroup, Harvest, HarvestStatus, Rejection
from arcdock.harvest.model.turn import Turn
from arcdock.kernel.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.kernel.edits import DocumentStore
from arcdock.kernel.submission import Receipt, Submission

type HarvestStore = DocumentStore[Harvest]
type Turns = DocumentStore[Turn]


class HarvestIndex(Protocol):
    async def newest(
        self, rdis: frozenset[str] | None, status: HarvestStatus | None, skip: int, limit: int
    ) -> list[Harvest]: ...

    async def newest_of_each_rdi(
        self, rdis: frozenset[str] | None, *, full_only: bool = False
    ) -> list[Harvest]:
        """With `full_only`, among the completed harvests that are not partial."""

    async def unsettled(self) -> list[Harvest]: ...


class Rejections(Protocol):
    async def add(self, key: str, rejection: Rejection) -> None:
        """Keeps the first of those with the same key in a harvest."""

    async def oldest(self, harvest_id: str, skip: int, limit: int) -> list[Rejection]: ...

    async def groups(self, harvest_id: str) -> list[ErrorGroup]:
        """Every cause, the most frequent first."""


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

    async def counts(self, rdi: str = "") -> list[ArcCounts]: ...

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> None:
        """Leaves alone any that has been seen since the harvest began."""

    async def retire_missing(self, before: datetime) -> int:
        """Marks some of those missing since before that time as DELETED; tells how many."""


class Announcer(Protocol):
    async def harvest_ended(self, harvest: Harvest) -> None:
        """Never raises or waits."""
