"""The one list of what needs attention, and dismissing from it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from arcdock.contracts.actions import ActionKind, Actions
from arcdock.contracts.sync_faults import SyncFaults
from arcdock.harvest.attention.model.item import Item, Kind, Noted
from arcdock.harvest.attention.ports import Notes
from arcdock.harvest.attention.use_cases.finding import Finding
from arcdock.harvest.harvests.model.harvest import Rejection
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.reading import HarvestReading, RdiStatus
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import NotFoundError

DISMISSED = "dismissed"


class Overview(NamedTuple):
    rdis: list[RdiStatus]
    sync_faults: dict[str, SyncFaults]
    items: list[Item]
    dismissed: list[Item]


@dataclass
class Listing:
    _reading: HarvestReading
    _finding: Finding
    _ending: Ending
    _notes: Notes
    _actions: Actions
    _clock: Clock

    async def overview(self, caller: Caller) -> Overview:
        statuses, faults, noted = await asyncio.gather(
            self._reading.status(caller), self._finding.sync_faults(), self._notes.get(DISMISSED)
        )
        overview = Overview(statuses, faults, [], [])
        for item in await self._finding.items(caller, statuses, faults):
            (overview.dismissed if noted and noted.covers(item) else overview.items).append(item)
        return overview

    async def rejections(self, caller: Caller, rdi: str) -> list[Rejection]:
        return await self._finding.rejections(self._reading.admit(caller, rdi))

    async def dismiss(self, caller: Caller, id: str, reason: str = "") -> Item:
        """Dismissing a hold's item ends the hold, which would otherwise wait unseen for ever."""
        caller.require_operator()
        overview = await self.overview(caller)
        item = next((each for each in overview.items + overview.dismissed if each.id == id), None)
        if item is None:
            raise NotFoundError("No item with this id needs attention now.")
        if item.kind is Kind.REMOVALS_HELD and item.harvest_id:
            await self._ending.dismiss(caller, item.harvest_id, reason)
            return item
        async with self._actions.recording(
            caller,
            ActionKind.DISMISS,
            subject=f"{item.kind} {item.harvest_id or item.id}",
            rdi=item.rdi or None,
            reason=reason,
            in_effect=item in overview.dismissed,
        ):
            await amend(self._notes, DISMISSED, lambda noted: noted.including(item, self._clock()))
        return item


async def amend(notes: Notes, name: str, step: Callable[[Noted], Noted]) -> None:
    await notes.change(name, lambda noted: Edit(None, step(noted or Noted())))
