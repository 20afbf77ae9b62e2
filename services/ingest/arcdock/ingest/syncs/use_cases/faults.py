"""Tells the harvest service which syncs, lost fields and rejected crates still need attention."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from arcdock.contracts.sync_faults import FailedSync, LastingLoss, SyncFaults
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.syncs.ports import FaultIndex
from arcdock.kernel.caller import Caller


@dataclass
class Faults:
    _index: FaultIndex
    # Adds to an ARC why it waits with all others.
    _explained: Callable[[Arc], Arc]

    async def of_syncs(self, caller: Caller, stalled_before: datetime) -> list[SyncFaults]:
        caller.require_operator()
        failures, stalled = await asyncio.gather(
            self._index.failures(), self._index.owed_since_before(stalled_before)
        )
        faults = {rdi: SyncFaults(rdi) for rdi in stalled}
        for rdi, (total, ids, arc, by_harvest) in failures.items():
            if arc:
                latest = FailedSync(arc.identifier, arc.sync.cause or "sync", arc.sync.error or "")
                faults[rdi] = SyncFaults(rdi, total, ids, latest, by_harvest)
        for rdi, (total, oldest) in stalled.items():
            reason = self._explained(oldest).sync.error or ""
            faults[rdi] = replace(faults[rdi], stalled=total, stalled_because=reason)
        return list(faults.values())

    async def losses(self, caller: Caller, above: int) -> list[LastingLoss]:
        caller.require_operator()
        return await self._index.losses(above)

    async def still_rejected(
        self, caller: Caller, rdi: str, rejected_at: Mapping[str, float]
    ) -> list[str]:
        caller.require_operator()
        accepted_at = await self._index.accepted_at(rdi, list(rejected_at))
        return [name for name, time in rejected_at.items() if accepted_at.get(name, 0) <= time]
