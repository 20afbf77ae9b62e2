"""Ends a harvest: close it, store its report, mark what is missing. Each step can be repeated."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from arcdock.harvest.model.harvest import ENDINGS, Harvest, HarvestStatus, RemovalState, Section
from arcdock.harvest.ports import Announcer, Arcs, HarvestStore
from arcdock.harvest.use_cases import access
from arcdock.harvest.use_cases.reports import Reports
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ConflictError, HarvestEndedError
from arcdock.kernel.parameters import one_of

log = logging.getLogger(__name__)

# A replica acknowledges uploads for this long after it last found a harvest open. The report
# waits a little longer after the closing, and so counts every upload that was acknowledged.
LEASE_SECONDS = 0.1
_LEASE_MARGIN = 1.1


@dataclass
class Ending:
    _store: HarvestStore
    _reports: Reports
    _arcs: Arcs
    _announcer: Announcer
    _clock: Clock
    lease_seconds: float = LEASE_SECONDS
    _settling: dict[str, asyncio.Task[Harvest]] = field(default_factory=dict)

    async def end(self, caller: Caller, harvest_id: str, status: str) -> Harvest:
        harvest = await access.stored(self._store, harvest_id)
        if not caller.is_operator:
            access.require_owner(caller, harvest)
        ending = one_of(ENDINGS, status, "status")
        if harvest.report is None:
            harvest = await self.close(harvest_id, ending)
        if harvest.ending is not ending:
            raise HarvestEndedError(f"This harvest has already ended as {harvest.ending}.")
        return await self.settle(harvest)

    async def approve(self, caller: Caller, harvest_id: str) -> Harvest:
        caller.require_operator()
        if (await access.stored(self._store, harvest_id)).removals is None:
            raise ConflictError("This harvest has no removals to approve.")
        approved = await self._advance_removals(
            harvest_id, RemovalState.HELD, RemovalState.APPROVED, caller.client_id
        )
        return await self._settle(approved)

    async def close(self, harvest_id: str, ending: HarvestStatus, note: str = "") -> Harvest:
        """The first closing wins."""
        closing = partial(replace, ending=ending, completed_at=self._clock(), note=note)
        return await self._change(harvest_id, lambda held: held if held.ending else closing(held))

    async def settle(self, closed: Harvest) -> Harvest:
        """Does what is left. It goes on if the caller leaves, and callers share the work."""
        if closed.is_settled:
            return closed
        harvest_id = closed.harvest_id
        if harvest_id not in self._settling:
            task = self._settling[harvest_id] = asyncio.create_task(self._settle(closed))
            task.add_done_callback(lambda _: self._settling.pop(harvest_id))
        return await asyncio.shield(self._settling[harvest_id])

    async def _settle(self, harvest: Harvest) -> Harvest:
        if harvest.report is None:
            harvest = await self._store_report(harvest)
        if harvest.is_settled:
            return harvest
        async for identifiers in self._reports.identifiers(harvest, Section.MISSING):
            await self._arcs.mark_missing(harvest, identifiers)
        return await self._advance_removals(
            harvest.harvest_id, RemovalState.APPROVED, RemovalState.APPLIED
        )

    async def _store_report(self, closed: Harvest) -> Harvest:
        # A read may have shown a closing that only one node of a cluster holds so far.
        closed = await self._change(closed.harvest_id, lambda harvest: harvest)
        if closed.report:
            return closed
        await asyncio.gather(
            asyncio.sleep(self.lease_seconds * _LEASE_MARGIN),
            self._reports.progress(closed),  # Brings the indexes up to date meanwhile.
        )
        report, removals = await self._reports.derive(closed)
        derived = replace(closed, report=report, removals=removals)
        ended = await self._change(closed.harvest_id, lambda held: held if held.report else derived)
        if ended.report == report:
            ids = {"harvest_id": ended.harvest_id, "rdi": ended.rdi}
            log.info("The harvest ended as %s", ended.status, extra=ids | {"counts": report.counts})
            await self._announcer.harvest_ended(ended)
        return ended

    async def _advance_removals(
        self, harvest_id: str, old: RemovalState, new: RemovalState, operator: str | None = None
    ) -> Harvest:
        def advance(harvest: Harvest) -> Harvest:
            removals = harvest.removals
            if removals is None or removals.state is not old:
                return harvest
            approved_by = operator or removals.approved_by
            return replace(harvest, removals=replace(removals, state=new, approved_by=approved_by))

        return await self._change(harvest_id, advance)

    async def _change(self, harvest_id: str, step: Callable[[Harvest], Harvest]) -> Harvest:
        def decide(stored: Harvest | None) -> Edit[Harvest, Harvest]:
            if stored is None:
                raise access.no_such_harvest()
            # Written even if unchanged: in a cluster, only a write proves that a quorum holds it.
            harvest = replace(step(stored))
            return Edit(harvest, harvest)

        return await self._store.change(harvest_id, decide)
