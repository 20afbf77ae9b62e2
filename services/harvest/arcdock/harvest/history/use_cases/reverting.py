"""Takes back what a harvest did. The wish is stored first, and each step can be repeated."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import batched

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.actions import ActionKind, Actions
from arcdock.contracts.history import RevertOutcome
from arcdock.harvest.harvests.model.harvest import Harvest, RemovalState, Reversal, Section
from arcdock.harvest.harvests.ports import HarvestIndex, HarvestStore
from arcdock.harvest.harvests.use_cases import access
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.harvest.history.ports import ArcHistory, RenewCatalog
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import ConflictError
from arcdock.kernel.ids import arc_id_of, shown_identifier

log = logging.getLogger(__name__)

_KEPT_LISTED = 10_000
_AT_ONCE = 250


class Kept(Struct, frozen=True):
    arc_id: str
    identifier: str
    reason: RevertOutcome


class RevertResult(Struct):
    harvest_id: str
    reverted: int = 0
    restored: int = 0
    kept: list[Kept] = []
    kept_count: int = 0

    def add(self, rdi: str, outcomes: Iterable[tuple[str, RevertOutcome]]) -> None:
        for identifier, outcome in outcomes:
            if outcome is RevertOutcome.REVERTED:
                self.reverted += 1
                continue
            self.kept_count += 1
            if len(self.kept) < _KEPT_LISTED:
                arc_id = arc_id_of(identifier, rdi)
                self.kept.append(Kept(arc_id, shown_identifier(identifier), outcome))


@dataclass
class Reverting:
    _store: HarvestStore
    _index: HarvestIndex
    _reports: Reports
    _ending: Ending
    _arcs: ArcHistory
    _renew_catalog: RenewCatalog
    _actions: Actions
    _clock: Clock
    _running: dict[str, asyncio.Task[RevertResult]] = field(default_factory=dict)

    async def revert(self, caller: Caller, harvest_id: str, reason: str = "") -> RevertResult:
        caller.require_operator()
        harvest = await access.stored(self._store, harvest_id)
        if harvest.ending is None:
            raise ConflictError("This harvest is still running. End or cancel it first.")
        if harvest.imported:
            raise ConflictError("This harvest was imported, and what it changed is not known.")
        reversal = Reversal(self._clock(), caller.client_id)

        def begin(held: Harvest) -> Harvest:
            if held.is_held:  # Approving it later would do what is being taken back.
                dismissed = {"count": 0, "dismissed_by": caller.client_id}
                held = held.with_removals(state=RemovalState.DISMISSED, **dismissed)
            return replace(held, reversal=held.reversal or reversal)

        await self._ending.settle(harvest)
        async with self._actions.recording(
            caller,
            ActionKind.REVERT,
            subject=harvest_id,
            rdi=harvest.rdi,
            reason=reason,
            in_effect=harvest.reversal is not None,
        ):
            harvest = await self._ending.change(harvest_id, begin)
        return await self._finish(harvest)

    async def resume(self) -> None:
        """Finishes the reverts that a crash interrupted."""
        for harvest in await self._index.unsettled():
            if harvest.is_reverting:
                await self._finish(harvest)

    async def _finish(self, harvest: Harvest) -> RevertResult:
        """It goes on if the caller leaves, and callers share the work."""
        harvest_id = harvest.harvest_id
        if harvest_id not in self._running:
            task = self._running[harvest_id] = asyncio.create_task(self._revert(harvest))
            task.add_done_callback(lambda _: self._running.pop(harvest_id))
        return await asyncio.shield(self._running[harvest_id])

    async def _revert(self, harvest: Harvest) -> RevertResult:
        harvest = await self._ending.settle(harvest)  # Its removals may just have been approved.
        result = RevertResult(harvest.harvest_id)
        async for changed in self._reports.identifiers(harvest, Section.CHANGED):
            for some in batched(changed, _AT_ONCE):
                outcomes = await self._arcs.revert(harvest, some)
                result.add(harvest.rdi, zip(some, outcomes, strict=True))
        async for missing in self._reports.identifiers(harvest, Section.MISSING):
            result.restored += await self._arcs.unmark(harvest, missing)
        async for new in self._reports.identifiers(harvest, Section.NEW):
            result.add(harvest.rdi, ((identifier, RevertOutcome.CREATED) for identifier in new))
        await self._renew_catalog(harvest.rdi)
        counts = {
            "reverted": result.reverted,
            "restored": result.restored,
            "kept": result.kept_count,
        }

        def finish(held: Harvest) -> Harvest:
            return replace(
                held, reversal=held.reversal and replace(held.reversal, done=True, **counts)
            )

        await self._ending.change(harvest.harvest_id, finish)
        ids = {"harvest_id": harvest.harvest_id, "rdi": harvest.rdi}
        log.info("The harvest is reverted", extra=ids | {"counts": counts})
        return result
