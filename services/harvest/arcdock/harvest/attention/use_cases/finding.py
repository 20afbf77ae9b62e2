"""Works out what needs attention from how things stand, so an item goes when its cause does."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import timedelta

from msgspec.structs import replace

from arcdock.contracts.sync_faults import CAUSES_TRACKED, SyncFaults
from arcdock.harvest.attention.model import wording
from arcdock.harvest.attention.model.item import Item, Kind
from arcdock.harvest.attention.model.rhythm import missed_interval
from arcdock.harvest.attention.ports import Faults
from arcdock.harvest.harvests.model.harvest import Harvest, Rejection
from arcdock.harvest.harvests.model.removal_guard import FEW, are_many
from arcdock.harvest.harvests.ports import HarvestIndex, Rejections
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.reading import RdiStatus
from arcdock.kernel.clock import Clock

_STARTS_CONSIDERED = 200


@dataclass
class Finding:
    _index: HarvestIndex
    _rejections: Rejections
    _activity: Activity
    _faults: Faults
    # The pulled RDIs that are paused, or keep to their schedule.
    _on_schedule: Callable[[], Awaitable[set[str]]]
    _clock: Clock
    harvest_stalled_after: timedelta
    sync_stalled_after: timedelta

    async def sync_faults(self) -> dict[str, SyncFaults]:
        found = await self._faults.of_syncs(self._clock() - self.sync_stalled_after)
        return {faults.rdi: faults for faults in found}

    async def items(
        self, statuses: Sequence[RdiStatus], faults: Mapping[str, SyncFaults]
    ) -> list[Item]:
        """Those of the RDIs whose statuses are given, dismissed or not."""
        rdis = frozenset(status.arcs.rdi for status in statuses)
        ended, full, unsettled, on_schedule, lost = await asyncio.gather(
            self._index.last_ended_of_each_rdi(rdis),
            self._index.newest_of_each_rdi(rdis, full_only=True),
            self._index.unsettled(),
            self._on_schedule(),
            self._fields_lost(rdis),
        )
        last_full = {harvest.rdi: harvest for harvest in full}
        running = [harvest for harvest in unsettled if harvest.rdi in rdis and not harvest.ending]
        newest = [status.last_harvest[0] for status in statuses if status.last_harvest]
        found = await asyncio.gather(
            *map(self._stalled, running),
            *(self._silent(last) for last in newest if last.ending and last.rdi not in on_schedule),
            *(self._rejected(last.rdi, last_full.get(last.rdi)) for last in newest),
        )
        found += [wording.harvest_failed(last, last.report) for last in ended if last.report]
        found += [*map(_held, statuses), *lost]
        for each in (faults[rdi] for rdi in rdis & faults.keys()):
            if each.latest:
                found.append(wording.sync_failed(each, each.latest))
            if each.stalled:
                found.append(wording.sync_stalled(each, self.sync_stalled_after))
        order = list(Kind).index
        return sorted(filter(None, found), key=lambda item: (order(item.kind), item.rdi, item.id))

    async def _fields_lost(self, rdis: frozenset[str]) -> list[Item]:
        lasting = {
            (one.harvest_id, one.property): one.arcs for one in await self._faults.losses(FEW)
        }
        items = []
        for harvest in await self._index.with_ids({harvest_id for harvest_id, _ in lasting}):
            is_reverted = harvest.reversal is not None and harvest.reversal.done
            if harvest.rdi in rdis and harvest.report and not is_reverted:
                now = (
                    replace(loss, arcs=lasting.get((harvest.harvest_id, loss.property), 0))
                    for loss in harvest.report.losses
                )
                if large := [loss for loss in now if are_many(loss.arcs, loss.had)]:
                    items.append(wording.fields_lost(harvest, large))
        return items

    async def _stalled(self, harvest: Harvest) -> Item | None:
        limit = self.harvest_stalled_after
        is_idle = await self._activity.is_idle(harvest, limit)
        return wording.harvest_stalled(harvest, limit) if is_idle else None

    async def _silent(self, last: Harvest) -> Item | None:
        starts = await self._index.starts(last.rdi, _STARTS_CONSIDERED)
        usual = missed_interval(starts, self._clock())
        return wording.rdi_silent(last, usual) if usual else None

    async def _rejected(self, rdi: str, last_full: Harvest | None) -> Item | None:
        """What was rejected before the last full harvest has come again in it, or was left out."""
        since = last_full.started_at if last_full else None
        harvest_ids = await self._index.with_rejections(rdi, since)
        left: list[Rejection] = []
        async with aclosing(self._rejections.latest_of_each_crate(harvest_ids, since)) as pages:
            while len(left) <= CAUSES_TRACKED and (page := await anext(pages, None)):
                named = {each.identifier: each.at for each in page if each.identifier}
                still = await self._faults.still_rejected(rdi, named) if named else set()
                left += [each for each in page if not each.identifier or each.identifier in still]
        return wording.rejected(rdi, left) if left else None


def _held(status: RdiStatus) -> Item | None:
    harvest = status.held_harvest[0] if status.held_harvest else None
    if not (harvest and harvest.removals):
        return None
    return wording.removals_held(harvest, harvest.removals.count, harvest.removals.reason or "")
