"""Reads the outputs that the search index keeps of each ARC."""

from collections import Counter
from collections.abc import Sequence

from arcdock.ingest.public.adapters.states import AMONG, listed
from arcdock.ingest.public.model.site import ArcState, LeftOutCounts
from arcdock.ingest.public.ports import Output
from arcdock.ingest.search.adapters.sqlite.tables import token_in
from arcdock.ingest.search.ports import CatalogIndex
from arcdock.ingest.search.use_cases.indexing import BEING_BUILT, Indexing
from arcdock.kernel.errors import UnavailableError
from arcdock.store.index_file import Connection, IndexFile

# A visitor waits while this many crates are read for a count. More are left to the background.
_MOST_TO_READ = 2000


class IndexedOutputs:
    def __init__(self, file: IndexFile, indexing: Indexing, catalogs: CatalogIndex) -> None:
        self._file = file
        self._indexing = indexing
        self._catalogs = catalogs
        # For each RDI, the version of its catalog that was last counted, and the result.
        self._counted: dict[str, tuple[str, LeftOutCounts]] = {}

    async def of(self, arcs: Sequence[ArcState], output: Output) -> dict[str, bytes | None]:
        """Only the crates of these ARCs are read, so a page never waits for the whole index."""
        ids = [arc.arc_id for arc in arcs]
        found = await self._file.run(_outputs, ids, output) or {}
        if stale := [arc.arc_id for arc in arcs if found.get(arc.arc_id, [""])[0] != arc.content]:
            await self._indexing.describe_each(stale)
            if (found := await self._file.run(_outputs, ids, output)) is None:
                raise UnavailableError(BEING_BUILT)
        return {arc_id: packed for arc_id, (_, packed) in found.items()}

    async def left_out(self, rdi: str) -> LeftOutCounts | None:
        version = (await self._catalogs.state(rdi)).version
        if self._counted.get(rdi, [""])[0] != version:
            if not await self._indexing.catch_up(frozenset([rdi]), most=_MOST_TO_READ):
                return None
            self._counted[rdi] = version, await self._file.run(_left_out, rdi)
        return self._counted[rdi][1]


def _outputs(
    db: Connection, ids: list[str], output: Output
) -> dict[str, tuple[str, bytes | None]] | None:
    """None if there is no index that this release has built."""
    if not token_in(db):
        return None
    sql = f"SELECT arc_id, content, {output} FROM arcs JOIN outputs USING (id) WHERE arc_id {AMONG}"
    return {arc_id: (content, packed) for arc_id, content, packed in db.execute(sql, [listed(ids)])}


def _left_out(db: Connection, rdi: str) -> LeftOutCounts:
    counts = Counter[str](), Counter[str]()
    for *reasons, number in db.execute(
        "SELECT not_in_datacite, not_in_dcat, count(*) FROM arcs JOIN outputs USING (id)"
        " WHERE status = 'ACTIVE' AND rdi = ? GROUP BY 1, 2",
        [rdi],
    ):
        for counter, reason in zip(counts, reasons, strict=True):
            counter.update({reason: number} if reason else {})
    return LeftOutCounts(*counts)
