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
    """A place in the results. Matches by name come first; each group goes by RDI and identifier."""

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


class IndexBacklog(Protocol):
    """The ARCs whose newest state the index may lack, as of the last `refresh`."""

    async def refresh(self) -> None: ...

    def token(self) -> str | None:
        """The token of the search index that this backlog belongs to. None after a rebuild."""

    def restart(self, token: str) -> None:
        """Puts every ARC on the backlog, for a new search index with this token."""

    def counts(self, rdis: frozenset[str] | None) -> dict[str, int]:
        """How many ARCs are on the backlog, for each RDI that has any."""

    def last(self, rdi: str) -> str: ...

    def owed(self, rdi: str, after: str, limit: int) -> list[Arc]:
        """The RDI's ARCs on the backlog, in the order of their identifiers."""

    def erased(self, limit: int) -> list[Arc]: ...

    def settle(self, arcs: Sequence[Arc]) -> None:
        """Takes the ARCs off the backlog, except those that have changed since they were read."""

    def activity(self) -> int:
        """A counter that grows by a few with each write to an ARC."""

    def arcs(self, arc_ids: Sequence[str]) -> list[Arc]:
        """The ARCs with these ids, whether they are on the backlog or not."""


class CrateReader(Protocol):
    async def read(self, crates: list[StoredCrate]) -> list[Description]: ...


class IndexWriter(Protocol):
    async def token(self) -> str | None:
        """The search index's token. None if the index is lost, or is another release's."""

    async def recreate(self, token: str) -> None: ...

    async def undescribed(self, arcs: Sequence[Arc]) -> list[Arc]:
        """Those of the ARCs whose current content the index does not hold."""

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
        """The ARC's summary, or None unless the index holds its current content."""

    async def same_as(
        self, arc: Arc, doi: str, rdis: frozenset[str] | None, limit: int
    ) -> tuple[list[ArcName], int]:
        """The first `limit` other ARCs that have the DOI, and how many there are in all."""

    async def completeness(self, rdis: frozenset[str] | None) -> list[Completeness]: ...


class CatalogIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def state(self, rdi: str) -> CatalogState: ...


class KeptOutputs(Protocol):
    async def of(
        self, arc_ids: Sequence[str], output: Output
    ) -> dict[str, tuple[str, bytes | None]] | None:
        """By ARC id, the indexed `content_of` and the output. None if there is no index."""

    async def left_out(self, rdi: str) -> LeftOutCounts: ...


class KeptEntries(Protocol):
    async def entries(self, edition: Edition, after: str, last: str | None) -> Page:
        """A page of catalog entries after the identifier `after`, and up to `last` if it
        is given."""
