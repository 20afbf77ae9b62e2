"""Tells the harvest service which syncs, lost fields and rejected crates still need attention."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from arcdock.contracts.sync_faults import CAUSES_TRACKED, FailedSync, LastingLoss, SyncFaults
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.model.erasing import waits_for
from arcdock.ingest.syncs.ports import FaultIndex
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock


@dataclass
class Faults:
    _index: FaultIndex
    # Adds to an ARC the reason why its RDI's syncs are paused, if they are.
    _explained: Callable[[Arc], Arc]
    _open_erasures: Callable[[], Awaitable[list[Arc]]]
    _lost_arcs: Callable[[], Awaitable[list[str]]]
    _clock: Clock

    async def of_syncs(self, caller: Caller, stalled_before: datetime) -> list[SyncFaults]:
        caller.require_operator()
        failures, stalled = await asyncio.gather(
            self._index.failures(), self._index.owed_since_before(stalled_before)
        )
        faults = {rdi: SyncFaults(rdi) for rdi in stalled}
        for rdi, (total, ids, arc, by_harvest, ahead) in failures.items():
            if arc:
                latest = FailedSync(arc.identifier, arc.sync.cause or "sync", arc.sync.error or "")
                faults[rdi] = SyncFaults(rdi, total, ids, latest, by_harvest, ahead=ahead)
        for rdi, (total, oldest) in stalled.items():
            reason = self._explained(oldest).sync.error or ""
            faults[rdi] = replace(faults[rdi], stalled=total, stalled_because=reason)
        for rdi, arcs in (await self._stalled_erasures(stalled_before)).items():
            faults[rdi] = replace(
                faults.get(rdi, SyncFaults(rdi)),
                erasures_stalled=tuple(arc.arc_id for arc in arcs[:CAUSES_TRACKED]),
                erasure_waits_for=tuple(waits_for(self._explained(arcs[0]))),
            )
        if lost := await self._lost_arcs():
            faults[""] = SyncFaults("", lost=tuple(lost))
        return list(faults.values())

    async def _stalled_erasures(self, before: datetime) -> dict[str, list[Arc]]:
        """By RDI, erasures open since before then. One dated as far ahead had a wrong clock."""
        now, found = self._clock(), defaultdict(list)
        for arc in await self._open_erasures():
            if arc.erasure and abs(now - arc.erasure.began) > now - before:
                found[arc.rdi].append(arc)
        return found

    async def losses(self, caller: Caller) -> list[LastingLoss]:
        caller.require_operator()
        return await self._index.losses()

    async def still_rejected(
        self, caller: Caller, rdi: str, rejected_at: Mapping[str, float]
    ) -> list[str]:
        caller.require_operator()
        accepted_at = await self._index.accepted_at(rdi, list(rejected_at))
        return [name for name, time in rejected_at.items() if accepted_at.get(name, 0) <= time]
