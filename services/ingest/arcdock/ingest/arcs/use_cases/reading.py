"""Reads ARCs back. Another RDI's ARC is not found, so that its existence stays private."""

from dataclasses import dataclass

from msgspec import Struct

from arcdock.contracts.counts import ArcCounts
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, SyncState
from arcdock.ingest.arcs.ports import ArcFilter, ArcIndex, ArcStore
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import GoneError, NotFoundError
from arcdock.kernel.ids import ARC_ID
from arcdock.kernel.rdis import KnownRdis


class ArcQuery(Struct, frozen=True):
    rdi: str = ""
    status: str = ""
    sync: str = ""
    converter_below: int = 0
    page_size: int | None = None
    page_token: str = ""


@dataclass
class ArcReading:
    _store: ArcStore
    _index: ArcIndex
    _rdis: KnownRdis

    async def arc(self, caller: Caller, arc_id: str) -> Arc:
        arc = await self._store.get(arc_id) if ARC_ID.fullmatch(arc_id) else None
        if arc is None or not caller.owns(arc.rdi):
            raise NotFoundError("There is no ARC with this id.")
        return arc

    async def page(self, caller: Caller, query: ArcQuery) -> tuple[list[Arc], str]:
        """The ARCs, and the token of the next page."""
        matching = self.filter_of(caller, query)
        size = parameters.page_size(query.page_size)
        after = ("", "")
        if query.page_token:
            after = await self.position_of(parameters.position_in(query.page_token, str), matching)
        arcs = await self._index.page(matching, after, size + 1)
        return arcs[:size], parameters.page_token(arcs[size - 1].arc_id) if arcs[size:] else ""

    async def total(self, matching: ArcFilter) -> int:
        return await self._index.total(matching)

    def filter_of(self, caller: Caller, query: ArcQuery) -> ArcFilter:
        return ArcFilter(
            self._rdis.scope(caller, query.rdi),
            parameters.filter_by(ArcStatus, query.status, "status"),
            parameters.filter_by(SyncState, query.sync, "sync"),
            query.converter_below,
        )

    async def position_of(self, arc_id: str, matching: ArcFilter) -> tuple[str, str]:
        """The RDI and identifier for a page token, which holds an id: an identifier may be too
        long.
        """
        last = await self._store.get(arc_id) if ARC_ID.fullmatch(arc_id) else None
        if last is None or not (matching.rdis is None or last.rdi in matching.rdis):
            raise parameters.invalid_page_token()
        if last.status is ArcStatus.ERASED and not matching.shows_erased:
            raise GoneError("The last ARC of the page before was erased. List from the start.")
        return last.rdi, last.identifier

    async def counts(self, caller: Caller, rdi: str) -> list[ArcCounts]:
        return await self._index.counts(self._rdis.scope(caller, rdi))
