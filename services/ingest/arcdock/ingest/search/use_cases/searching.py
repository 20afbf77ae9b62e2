"""Finds ARCs by their datasets. An answer is whole, or says that it is not."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from msgspec import Struct
from msgspec.structs import replace

from arcdock.dataset.summary import Expected, Summary
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.use_cases.reading import ArcQuery, ArcReading
from arcdock.ingest.search.model.extents import asked_box, asked_span, rectangles_of
from arcdock.ingest.search.model.words import text_query
from arcdock.ingest.search.ports import (
    ArcName,
    Completeness,
    Criteria,
    IndexBacklog,
    Position,
    SearchIndex,
)
from arcdock.ingest.search.use_cases.indexing import BEING_BUILT, Indexing
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError, UnavailableError
from arcdock.kernel.rdis import KnownRdis

_LONGEST_TEXT = 8000
_MOST_COUNTED = 10_000
_SAME_AS_LISTED = 100
_SEARCH_WAIT_SECONDS = 20
_OWN_WAIT_SECONDS = 5
_OTHERS_WAIT_SECONDS = 2
# A larger backlog is not waited for: it could not be read in that time, and a page that polls would
# slow the harvest that is filling it.
_OTHERS_WAITED_FOR = 1000


class SearchQuery(ArcQuery, frozen=True):
    q: str = ""
    bbox: str = ""
    place: str = ""
    period: str = ""
    lacks: str = ""


class About(Struct, frozen=True):
    """What the search index knows of an ARC. A field is None while the index cannot tell yet."""

    dataset: Summary | None = None
    same_as: list[ArcName] | None = None
    same_as_count: int | None = None


@dataclass
class Searching:
    _reading: ArcReading
    _indexing: Indexing
    _backlog: IndexBacklog
    _index: SearchIndex
    _rdis: KnownRdis
    # Callers with the same RDIs search one at a time, so that others wait for one search at most.
    _turns: WeakValueDictionary[frozenset[str] | None, asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )

    async def page(self, caller: Caller, query: SearchQuery) -> tuple[list[Arc], str, int]:
        """The ARCs, the token of the next page, and how many match on all pages."""
        for name, text in (("q", query.q), ("place", query.place)):
            if len(text) > _LONGEST_TEXT:
                msg = f"Use at most {_LONGEST_TEXT} characters"
                raise InvalidError.at(name, type="too_long", msg=msg)
        criteria = Criteria(
            self._reading.filter_of(caller, query),
            text_query(query.q, query.place),
            rectangles_of(asked_box(query.bbox)) if query.bbox else (),
            asked_span(query.period) if query.period else None,
            parameters.filter_by(Expected, query.lacks, "lacks"),
        )
        if criteria == Criteria(criteria.arcs):
            arcs, token = await self._reading.page(caller, query)
            return arcs, token, min(await self._reading.total(criteria.arcs), _MOST_COUNTED)
        size, after = parameters.page_size(query.page_size), Position()
        if query.page_token:
            arc_id, is_by_name = parameters.position_in(query.page_token, tuple[str, bool])
            after = Position(is_by_name, *await self._reading.position_of(arc_id, criteria.arcs))
        deadline = time.monotonic() + _SEARCH_WAIT_SECONDS
        async with self._turns.setdefault(caller.scope, asyncio.Lock()):
            await self._require_current(criteria.arcs.rdis, deadline)
            hits = await self._index.find(criteria, after, size + 1)
            is_all = not query.page_token and len(hits) <= size
            total = len(hits) if is_all else await self._index.total(criteria, _MOST_COUNTED)
        arcs = self._backlog.arcs([hit.arc_id for hit in hits[:size]])
        return arcs, parameters.page_token(hits[size - 1]) if hits[size:] else "", total

    async def about(self, caller: Caller, arc: Arc) -> About:
        """Never fails or waits long: an ARC's record must be readable without the index."""
        if arc.status is ArcStatus.ERASED:
            return About(None, [], 0)
        about = About()
        with suppress(UnavailableError, TimeoutError):
            async with asyncio.timeout(_OWN_WAIT_SECONDS):
                about = About(await self._summary(arc))
            if about.dataset is None:
                return about
            if about.dataset.doi is None:
                return About(about.dataset, [], 0)
            rdis = self._rdis.scope(caller, "")
            if await self._is_soon_current(rdis):
                others = await self._index.same_as(arc, about.dataset.doi, rdis, _SAME_AS_LISTED)
                return About(about.dataset, *others)
        return about

    async def completeness(self, caller: Caller, rdi: str) -> list[Completeness]:
        rdis = self._rdis.scope(caller, rdi)
        is_current = await self._is_soon_current(rdis)
        unread = {} if is_current else self._backlog.counts(rdis)
        if not is_current and not unread:
            raise UnavailableError(BEING_BUILT)
        known = {one.rdi: one for one in await self._index.completeness(rdis)}
        nothing = Completeness("", 0, dict.fromkeys(Expected, 0))
        return [
            replace(known.get(name, nothing), rdi=name, unread=unread.get(name, 0))
            for name in sorted(known.keys() | unread.keys())
        ]

    async def require_current(self, rdis: frozenset[str]) -> None:
        """Waits as long as a search does until the index has read each ARC of these RDIs."""
        await self._require_current(rdis, time.monotonic() + _SEARCH_WAIT_SECONDS)

    async def _summary(self, arc: Arc) -> Summary | None:
        if (summary := await self._index.summary(arc)) is not None:
            return summary
        await self._indexing.describe(arc)
        return await self._index.summary(arc)

    async def _is_soon_current(self, rdis: frozenset[str] | None) -> bool:
        catching_up = self._indexing.catch_up(rdis, most=_OTHERS_WAITED_FOR)
        return await _within(_OTHERS_WAIT_SECONDS, catching_up)

    async def _require_current(self, rdis: frozenset[str] | None, deadline: float) -> None:
        if not await _within(deadline - time.monotonic(), self._indexing.catch_up(rdis)):
            self._indexing.hurry()
            owed = sum(self._backlog.counts(rdis).values())
            raise UnavailableError(
                f"The search index has {owed:,} of your ARCs left to read. Try again shortly."
                if owed
                else BEING_BUILT
            )


async def _within(seconds: float, work: Awaitable[bool]) -> bool:
    try:
        return await asyncio.wait_for(work, seconds)
    except TimeoutError:
        return False
