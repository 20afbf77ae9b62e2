"""Hands an RDI's active ARCs to the harvest service, which makes a catalog of them."""

from arcdock.dataset.catalog import CatalogState, ListedArc
from arcdock.ingest.catalog.ports import CatalogIndex
from arcdock.ingest.model.arc import ArcStatus
from arcdock.ingest.ports import ArcStore
from arcdock.kernel.batching import chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import ArcdockError
from arcdock.kernel.ids import arc_id_of

_PAGE_ARCS = 500
_PAGE_BYTES = 2 << 20


class CatalogReading:
    def __init__(self, store: ArcStore, index: CatalogIndex) -> None:
        self._store = store
        self._index = index

    async def state(self, caller: Caller, rdi: str) -> CatalogState:
        caller.require_operator()
        return await self._index.state(rdi)

    async def page(self, caller: Caller, rdi: str, after: str) -> tuple[list[ListedArc], str]:
        """ARCs with their crates, and the identifier after which to go on, if any."""
        caller.require_operator()
        listed = await self._index.active(rdi, after, _PAGE_ARCS + 1)
        pages = chunks(listed, lambda row: row[1], max_items=_PAGE_ARCS, max_bytes=_PAGE_BYTES)
        page = [identifier for identifier, _ in next(pages, [])]
        found = await self._store.with_attachments([arc_id_of(one, rdi) for one in page])
        stored = sorted(found, key=lambda pair: pair[0].identifier)
        if len(stored) < len(page):
            raise ArcdockError("A stored ARC cannot be read, so the catalog would lack it.")
        active = [
            ListedArc(crate, arc.sync.url or "", arc.source.url if arc.source else "")
            for arc, crate in stored
            if arc.status is ArcStatus.ACTIVE
        ]
        return active, page[-1] if len(page) < len(listed) else ""
