"""Tells the harvest service which ARCs a harvest brought, and marks those that it did not."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

from arcdock.ingest.model.arc import ArcStatus
from arcdock.ingest.model.vanishing import marked_missing, retired
from arcdock.ingest.ports import ArcIndex, Tally
from arcdock.ingest.use_cases.outbox import Outbox, Transition
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.submission import Outcome

_RETIRED_AT_ONCE = 1000


class Census:
    def __init__(self, index: ArcIndex, outbox: Outbox, clock: Clock) -> None:
        self._index = index
        self._outbox = outbox
        self._clock = clock

    async def tally(self, caller: Caller, harvest_id: str) -> Tally:
        caller.require_operator()
        return await self._index.tally(harvest_id)

    async def harvested(
        self, caller: Caller, harvest_id: str, outcome: Outcome, after: str, skip: int, limit: int
    ) -> list[str]:
        caller.require_operator()
        return await self._index.harvested(harvest_id, outcome, after, skip, limit)

    async def unseen(
        self,
        caller: Caller,
        rdi: str,
        harvest_id: str,
        since: datetime,
        status: ArcStatus,
        after: str,
        limit: int,
    ) -> list[str]:
        caller.require_operator()
        return await self._index.unseen(rdi, harvest_id, since, status, after, limit)

    async def mark_missing(
        self, caller: Caller, rdi: str, harvest_id: str, since: datetime, identifiers: Sequence[str]
    ) -> int:
        caller.require_operator()
        return await self._apply(
            (arc_id_of(identifier, rdi) for identifier in identifiers),
            partial(marked_missing, harvest_id=harvest_id, since=since, at=self._clock()),
        )

    async def retire_missing(self, caller: Caller, before: datetime) -> int:
        caller.require_operator()
        return await self._apply(
            await self._index.missing_before(before, _RETIRED_AT_ONCE),
            partial(retired, before=before, at=self._clock()),
        )

    async def _apply(self, arc_ids: Iterable[str], transition: Transition) -> int:
        arcs = await self._outbox.apply((arc_id, transition) for arc_id in arc_ids)
        for arc in arcs:
            await self._outbox.announcer.arc_changed(arc)
        return len(arcs)
