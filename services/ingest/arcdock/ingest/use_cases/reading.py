"""Reads ARCs back. Another RDI's ARC is not found, so that its existence stays private."""

from dataclasses import dataclass

from msgspec import Struct

from arcdock.ingest.model.arc import Arc, ArcStatus, SyncState
from arcdock.ingest.ports import ArcFilter, ArcIndex, ArcStore
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller, KnownRdis
from arcdock.kernel.counts import ArcCounts
from arcdock.kernel.errors import InvalidError, NotFoundError
from arcdock.kernel.ids import ARC_ID

_MAX_WORDS = 20


class ArcQuery(Struct, frozen=True):
    rdi: str = ""
    status: str = ""
    sync: str = ""
    q: str = ""
    converter_below: int = 0
    page_size: int | None = None
    page_token: str = ""


def no_such_arc() -> NotFoundError:
    return NotFoundError("There is no ARC with this id.")


@dataclass
class Reading:
    _store: ArcStore
    _index: ArcIndex
    _rdis: KnownRdis

    async def stored(self, arc_id: str) -> Arc:
        """For use cases that authorise by themselves."""
        arc = await self._store.get(arc_id) if ARC_ID.fullmatch(arc_id) else None
        if arc is None:
            raise no_such_arc()
        return arc

    async def arc(self, caller: Caller, arc_id: str) -> Arc:
        arc = await self.stored(arc_id)
        if not caller.owns(arc.rdi):
            raise no_such_arc()
        return arc

    async def crate(self, caller: Caller, arc_id: str) -> bytes:
        await self.arc(caller, arc_id)
        [(_, crate)] = await self._store.with_attachments([arc_id])
        return crate

    async def page(self, caller: Caller, query: ArcQuery) -> tuple[list[Arc], str]:
        """The ARCs, and the token of the next page."""
        words = tuple(query.q.split())
        if len(words) > _MAX_WORDS:
            raise InvalidError.at("q", type="too_long", msg=f"Use at most {_MAX_WORDS} words")
        matching = ArcFilter(
            self._rdis.scope(caller, query.rdi),
            parameters.filter_by(ArcStatus, query.status, "status"),
            parameters.filter_by(SyncState, query.sync, "sync"),
            words,
            query.converter_below,
        )
        size = parameters.page_size(query.page_size)
        after = ("", "")
        if query.page_token:
            after = parameters.position_in(query.page_token, tuple[str, str])
        arcs = await self._index.page(matching, after, size + 1)
        if len(arcs) <= size:
            return arcs, ""
        last = arcs[size - 1]
        return arcs[:size], parameters.page_token((last.rdi, last.identifier))

    async def counts(self, caller: Caller, rdi: str) -> list[ArcCounts]:
        return await self._index.counts(self._rdis.scope(caller, rdi))
