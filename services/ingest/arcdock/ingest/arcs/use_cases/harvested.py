"""Tells the harvest service which ARCs a harvest brought, and marks those that it did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from arcdock.contracts.counts import HarvestedQuery, Tally, UnseenQuery
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.model.removing import marked_missing, retired, was_marked_by
from arcdock.ingest.arcs.ports import ArcIndex
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import arc_id_of

_RETIRED_AT_ONCE = 1000
_PAGE = 1000


@dataclass
class HarvestedArcs:
    _index: ArcIndex
    _outbox: Outbox
    _clock: Clock

    async def tally(self, caller: Caller, harvest_id: str) -> Tally:
        caller.require_operator()
        return await self._index.tally(harvest_id)

    async def harvested(self, caller: Caller, query: HarvestedQuery) -> list[str]:
        caller.require_operator()
        return await self._index.harvested(query)

    async def returned(self, caller: Caller, harvest_id: str, after: str) -> list[str]:
        caller.require_operator()
        return await self._index.returned(harvest_id, after, _PAGE)

    async def unseen(self, caller: Caller, query: UnseenQuery) -> list[str]:
        caller.require_operator()
        return await self._index.unseen(query)

    async def active_at(self, caller: Caller, rdi: str, time: datetime) -> int:
        caller.require_operator()
        return await self._index.active_at(rdi, time)

    async def mark_missing(
        self, caller: Caller, rdi: str, harvest_id: str, since: datetime, identifiers: Sequence[str]
    ) -> int:
        """Marks the ARCs as missing. Returns how many this harvest has marked, now or earlier."""
        caller.require_operator()
        now, is_marked = self._clock(), dict[str, bool]()

        def mark(arc: Arc) -> Arc | None:
            missing = marked_missing(arc, harvest_id, since, now)
            is_marked[arc.identifier] = was_marked_by(missing or arc, harvest_id)
            return missing

        await self._outbox.announce((arc_id_of(one, rdi), mark) for one in identifiers)
        return sum(is_marked.values())

    async def retire_missing(self, caller: Caller, before: datetime) -> int:
        caller.require_operator()
        retire = partial(retired, before=before, at=self._clock())
        arc_ids = await self._index.missing_before(before, _RETIRED_AT_ONCE)
        return len(await self._outbox.announce((arc_id, retire) for arc_id in arc_ids))
