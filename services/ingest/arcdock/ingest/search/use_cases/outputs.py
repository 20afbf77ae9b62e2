"""Hands the public side the outputs of ARCs, brought up to date."""

from collections.abc import Mapping

from arcdock.ingest.search.model.description import revision_in
from arcdock.ingest.search.ports import CatalogIndex, KeptOutputs, LeftOutCounts, Output
from arcdock.ingest.search.use_cases.indexing import BEING_BUILT, Indexing
from arcdock.kernel.errors import UnavailableError

LAGGING = "This replica's view of the store lags. Try again shortly."
# A visitor waits while this many crates are read for a count. More are left to the background.
_MOST_TO_READ = 2000


class OutputReading:
    def __init__(self, kept: KeptOutputs, indexing: Indexing, catalogs: CatalogIndex) -> None:
        self._kept = kept
        self._indexing = indexing
        self._catalogs = catalogs
        # For each RDI, the version of its catalog that was last counted, and the result.
        self._counted: dict[str, tuple[str, LeftOutCounts]] = {}

    async def of(self, contents: Mapping[str, str], output: Output) -> dict[str, bytes | None]:
        """By ARC id, the compressed output of the content that `contents` names, or of a later one.

        It is None where the format leaves the dataset out, and absent for an erased ARC. Only the
        crates of these ARCs are read, so a page never waits for the whole index.
        """
        found = await self._kept.of(list(contents), output) or {}
        if any(found.get(id, [""])[0] != content for id, content in contents.items()):
            # All of them, since this may begin the index anew. Only stale ones are read again.
            await self._indexing.describe_each(list(contents))
            if (again := await self._kept.of(list(contents), output)) is None:
                raise UnavailableError(BEING_BUILT)
            found = again
            # While shards move, a cluster can give an earlier revision for a moment.
            if any(revision_in(got) < revision_in(contents[id]) for id, (got, _) in found.items()):
                raise UnavailableError(LAGGING)
        return {arc_id: packed for arc_id, (_, packed) in found.items()}

    async def left_out(self, rdi: str) -> LeftOutCounts | None:
        """What each format leaves out. None while too many of the RDI's crates are still unread."""
        version = (await self._catalogs.state(rdi)).version
        if self._counted.get(rdi, [""])[0] != version:
            if not await self._indexing.catch_up(frozenset([rdi]), most=_MOST_TO_READ):
                return None
            self._counted[rdi] = version, await self._kept.left_out(rdi)
        return self._counted[rdi][1]
