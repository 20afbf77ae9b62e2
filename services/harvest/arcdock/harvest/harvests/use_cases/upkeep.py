"""The recurring care of harvests and of ARCs that stay missing."""

from dataclasses import dataclass
from datetime import timedelta

from arcdock.harvest.harvests.model.harvest import HarvestStatus
from arcdock.harvest.harvests.ports import Arcs, HarvestIndex
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.kernel.clock import Clock


@dataclass
class Upkeep:
    _index: HarvestIndex
    _arcs: Arcs
    _activity: Activity
    _ending: Ending
    _clock: Clock
    idle_after: timedelta
    delete_after: timedelta | None

    async def run(self) -> None:
        """Fails idle harvests, finishes endings, settles holds and retires missing ARCs."""
        for harvest in await self._index.unsettled():
            if harvest.ending or await self._activity.is_idle(harvest, self.idle_after):
                hours = self.idle_after / timedelta(hours=1)
                note = f"It had no upload for {hours:g} hours."
                closed = await self._ending.close(harvest.harvest_id, HarvestStatus.FAILED, note)
                await self._ending.settle(closed)
        for harvest in await self._index.newest_of_each_rdi(None, full_only=True):
            await self._ending.review_hold(harvest)
        if self.delete_after is not None:
            while await self._arcs.retire_missing(self._clock() - self.delete_after):
                pass
