"""What the use cases need from the world. Each call may raise UnavailableError."""

from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from arcdock.harvest.model.harvest import ErrorGroup, Harvest, HarvestStatus, Rejection, Section
from arcdock.harvest.model.turn import Turn
from arcdock.kernel.edits import Decide
from arcdock.kernel.submission import Outcome, Submission, SubmissionResult


class HarvestStore(Protocol):
    def change[R](self, id: str, decide: Decide[Harvest, R]) -> Awaitable[R]:
        """Atomic. After UnavailableError the change may or may not be stored."""

    async def get(self, id: str) -> Harvest | None:
        """Shows every change that was acknowledged before the call."""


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
    async def put(
        self, name: str, section: Section, number: int, rows: list[ReportRow]
    ) -> None: ...

    async def get(self, name: str, section: Section, number: int) -> list[ReportRow]: ...


class Receipt(Struct, frozen=True):
    result: SubmissionResult
    # Ingest's full answer to an accepted upload. It is passed on unread.
    upload: object = None


class Tally(Struct, frozen=True):
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    pending: int = 0
    synced: int = 0
    failed: int = 0
    unverified: int = 0
    last_upload: datetime | None = None


class ArcCounts(Struct, frozen=True):
    rdi: str
    active: int = 0
    missing: int = 0
    deleted: int = 0
    pending: int = 0
    synced: int = 0
    failed: int = 0
    unverified: int = 0
    oldest_owed: datetime | None = None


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

    async def harvested(
        self, harvest_id: str, outcome: Outcome, *, after: str = "", skip: int = 0, limit: int
    ) -> list[str]:
        """Identifiers, in order."""

    async def unseen(self, harvest: Harvest, *, active: bool, after: str, limit: int) -> list[str]:
        """The active, or the already missing, ARCs that nobody has sent since it began."""

    async def counts(self, rdi: str = "") -> list[ArcCounts]: ...

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> None:
        """Leaves alone any that has been seen since the harvest began."""

    async def retire_missing(self, before: datetime) -> int:
        """Marks some of those missing since before that time as DELETED; tells how many."""


class Announcer(Protocol):
    async def harvest_ended(self, harvest: Harvest) -> None:
        """Never raises or waits."""


class Turns(Protocol):
    def change[R](self, id: str, decide: Decide[Turn, R]) -> Awaitable[R]: ...
