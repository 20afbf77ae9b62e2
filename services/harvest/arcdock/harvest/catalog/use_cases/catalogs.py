"""Makes each RDI's catalog, page by page, and keeps the newest on disk for further readers."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable

from arcdock.harvest.catalog import model
from arcdock.harvest.catalog.model import CatalogState, ListedArc
from arcdock.harvest.catalog.ports import CatalogArcs, Spool
from arcdock.kernel.caller import Caller, KnownRdis
from arcdock.kernel.errors import ForbiddenError, NotFoundError

_PIECE = 256 << 10
_READ_IN_THREAD = 1 << 20
_ENTRIES_BETWEEN_PAUSES = 20


class Catalog:
    """It grows as its readers ask for more. After a failure, the next reader goes on from there."""

    def __init__(self, rdi: str, state: CatalogState, arcs: CatalogArcs, spool: Spool) -> None:
        self.state = state
        # Of the part that is made so far.
        self.size = self.datasets = self.linked = 0
        self.sha256 = hashlib.sha256()
        self._rdi = rdi
        self._arcs = arcs
        self._spool = spool
        self._after: str | None = ""
        self._growing = asyncio.Lock()

    async def pieces(self) -> AsyncIterator[bytes]:
        offset = 0
        while await self._reaches_past(offset):
            piece = self._spool.read(offset, min(_PIECE, self.size - offset))
            offset += len(piece)
            yield piece

    async def finish(self) -> None:
        while await self._reaches_past(self.size):
            pass

    async def _reaches_past(self, offset: int) -> bool:
        while self.size <= offset and self._after is not None:
            async with self._growing:
                if self.size <= offset and self._after is not None:
                    await self._add_page(self._after)
        return offset < self.size

    async def _add_page(self, after: str) -> None:
        arcs, next_after = await self._arcs.page(self._rdi, after)
        text = model.SEPARATOR.join(await _entries(arcs))
        if not self.size:
            text = model.beginning(self._rdi) + text
        elif arcs and self.datasets:
            text = model.SEPARATOR + text
        if not next_after:
            text += model.ENDING
        self._spool.write(self.size, text)
        self.sha256.update(text)
        self.size += len(text)
        self.datasets += len(arcs)
        self.linked += sum(bool(arc.repository) for arc in arcs)
        self._after = next_after or None


async def _entries(arcs: list[ListedArc]) -> list[bytes]:
    """Lets the uploads of this process through in between."""
    entries = []
    for number, arc in enumerate(arcs):
        if len(arc.crate) >= _READ_IN_THREAD:
            entries.append(await asyncio.to_thread(model.entry, arc))
            continue
        entries.append(model.entry(arc))
        if number % _ENTRIES_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    return entries


class Catalogs:
    def __init__(self, arcs: CatalogArcs, new_spool: Callable[[], Spool], rdis: KnownRdis) -> None:
        self._arcs = arcs
        self._new_spool = new_spool
        self._rdis = rdis
        self._newest: dict[str, Catalog] = {}

    async def current(self, caller: Caller, rdi: str) -> Catalog:
        """No crate is read until its pieces are."""
        try:
            rdi = self._rdis.admit(caller, rdi)
        except ForbiddenError:
            raise NotFoundError("There is no catalog with this name.") from None
        state = await self._arcs.state(rdi)
        catalog = self._newest.pop(rdi, None)
        if catalog is None or catalog.state.version != state.version:
            catalog = Catalog(rdi, state, self._arcs, self._new_spool())
        catalog.state = state
        if state.active:  # An operator may ask for any name.
            self._newest[rdi] = catalog
        return catalog
