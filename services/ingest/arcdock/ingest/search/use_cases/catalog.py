"""Hands an RDI's entries to the harvest service, which makes a catalog of them."""

from dataclasses import dataclass

from arcdock.ingest.search.ports import CatalogIndex, KeptEntries
from arcdock.ingest.search.use_cases.indexing import Indexing
from arcdock.kernel.caller import Caller
from arcdock.outputs.catalog import CatalogState, Edition, Page


@dataclass
class CatalogReading:
    _index: CatalogIndex
    _indexing: Indexing
    _kept: KeptEntries

    async def state(self, caller: Caller, rdi: str) -> CatalogState:
        caller.require_operator()
        return await self._index.state(rdi)

    async def page(self, caller: Caller, edition: Edition, after: str) -> Page:
        """Indexes only the changed crates of this page, so a catalog never waits for all
        of them."""
        caller.require_operator()
        last = await self._indexing.step(edition.rdi.name, after)
        return await self._kept.entries(edition, after, last)
