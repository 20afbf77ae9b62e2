"""The recurring care of harvests and of ARCs that stay missing."""

from dataclasses import dataclass
from datetime import timedelta

from arcdock.harvest.model.harvest import Harvest, HarvestStatus
from arcdock.harvest.ports import Arcs, HarvestIndex, Rejections
from arcdock.harvest.use_cases.ending import Ending
from arcdock.kernel.clock import Clock


@dataclass
class Upkeep:
    _index: HarvestIndex
    _arcs: Arcs
    _rejections: Rejections
    _ending: Ending
    _clock: Clock
    idle_after: timedelta
    delete_after: timedelta | None

    async def run(self) -> None:
        """Fails idle harvests, finishes endings, settles holds and retires missing ARCs."""
        for harvest in await self._index.unsettled():
            if harvest.ending or await self._is_idle(harvest):
                hours = self.idle_after / timedelta(hours=1)
                note = f"It had no upload for {hours:g} hours."
                closed = await self._ending.close(harvest.harvest_id, HarvestStatus.FAILED, note)
                await self._ending.settle(closed)
        for harvest in await self._index.newest_of_each_rdi(None, full_only=True):
            await self._ending.review_hold(harvest)
        if self.delete_after is not None:
            while await self._arcs.retire_missing(self._clock() - self.delete_after):
                pass

    async def _is_idle(self, harvest: Harvest) -> bool:
        since = self._clock() - self.idle_after
        if harvest.started_at > since:
            return False
        last_upload = (await self._arcs.tally(harvest.harvest_id)).last_upload
        rejected = sum(group.count for group in await self._rejections.groups(harvest.harvest_id))
        newest = await self._rejections.oldest(harvest.harvest_id, max(rejected - 1, 0), 1)
        return max([last_upload or since, *(rejection.at for rejection in newest)]) <= since
