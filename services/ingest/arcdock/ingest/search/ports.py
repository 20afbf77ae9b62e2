"""What search needs from the world. Each call may raise UnavailableError."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from arcdock.dataset.summary import Expected, Summary
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import ArcFilter
from arcdock.ingest.search.model.description import Description, StoredCrate
from arcdock.ingest.search.model.extents import Rectangle, Span
from arcdock.ingest.search.model.words import TextQuery
from arcdock.outputs.catalog import CatalogState, Edition, Page

# A field of `outputs.kept.Kept`.
type Output = Literal["dataset", "oai_dc", "datacite"]


class Criteria(Struct, frozen=True):
    arcs: ArcFilter
    text: TextQuery | None = None
    rectangles: Sequence[Rectangle] = ()
    span: Span | None = None
    lacks: Expected | None = None


class Position(NamedTuple):
    """ARCs that have each term in their names come first, in the order of RDI and identifier."""

    is_by_name: bool = True
    rdi: str = ""
    identifier: str = ""


class Hit(NamedTuple):
    arc_id: str
    is_by_name: bool


class ArcName(Struct, frozen=True):
    arc_id: str
    rdi: str
    identifier: str


class Completeness(Struct, frozen=True):
    rdi: str
    active: int
    lacking: dict[Expected, int]
    unread: int = 0


class LeftOutCounts(NamedTuple):
    """For each format, how many active datasets it leaves out for each reason."""

    datacite: dict[str, int]
    dcat: dict[str, int]


class Backlog(Protocol):
    """The ARCs whose newest state the index may lack, as of the last `refresh`."""

    async def refresh(self) -> None: ...

    def token(self) -> str | None:
        """Names the index that it speaks of. None after it was rebuilt."""

    def restart(self, token: str) -> None:
        """Owes every ARC to a new index."""

    def counts(self, rdis: frozenset[str] | None) -> dict[str, int]:
        """For each RDI that owes any."""

    def last(self, rdi: str) -> str: ...

    def owed(self, rdi: str, after: str, limit: int) -> list[Arc]:
        """By identifier."""

    def erased(self, limit: int) -> list[Arc]: ...

    def settle(self, arcs: Sequence[Arc]) -> None:
        """Those that have changed since stay owed."""

    def activity(self) -> int:
        """Grows by a few with each write to an ARC."""

    def arcs(self, arc_ids: Sequence[str]) -> list[Arc]:
        """Owed or not."""


class CrateReader(Protocol):
    async def read(self, crates: list[StoredCrate]) -> list[Description]: ...


class IndexWriter(Protocol):
    async def token(self) -> str | None:
        """None if it is lost, or was written by another release."""

    async def recreate(self, token: str) -> None: ...

    async def undescribed(self, arcs: Sequence[Arc]) -> list[Arc]:
        """Those whose content it does not hold."""

    async def put(self, arcs: Sequence[Arc], descriptions: Mapping[str, Description]) -> None:
        """An ARC that has no new description keeps its old one."""

    async def erase(self, arcs: Sequence[Arc]) -> None:
        """No query finds them afterwards, but their text stays in the file until `purge`."""

    async def purge(self) -> None:
        """Raises UnavailableError while a large file may not be rewritten again."""

    @property
    def is_purge_due(self) -> bool: ...


class SearchIndex(Protocol):
    async def find(self, criteria: Criteria, after: Position, limit: int) -> list[Hit]: ...

    async def total(self, criteria: Criteria, most: int) -> int:
        """How many match, counted up to `most`."""

    async def summary(self, arc: Arc) -> Summary | None:
        """None unless it is of that content."""

    async def same_as(
        self, arc: Arc, doi: str, rdis: frozenset[str] | None, limit: int
    ) -> tuple[list[ArcName], int]:
        """The first of the other ARCs that have the DOI, and the number of all."""

    async def completeness(self, rdis: frozenset[str] | None) -> list[Completeness]: ...


class CatalogIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def state(self, rdi: str) -> CatalogState: ...


class KeptOutputs(Protocol):
    async def of(
        self, arc_ids: Sequence[str], output: Output
    ) -> dict[str, tuple[str, bytes | None]] | None:
        """Of each that it holds, the name of the content and the output. None with no index."""

    async def left_out(self, rdi: str) -> LeftOutCounts: ...


class KeptEntries(Protocol):
    async def entries(self, edition: Edition, after: str, last: str | None) -> Page:
        """Those up to the identifier `last`, if there is one, or as many as fill a page."""
