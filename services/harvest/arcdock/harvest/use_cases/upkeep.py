"""The recurring care of harvests and of ARCs that stay missing."""

from datetime import timedelta

from arcdock.harvest.model.harvest import Harvest, HarvestStatus
from arcdock.harvest.ports import Arcs, HarvestIndex, Rejections
from arcdock.harvest.use_cases.ending import Ending
from arcdock.kernel.clock import Clock


class Upkeep:
    def __init__(
        self,
        index: HarvestIndex,
        arcs: Arcs,
        rejections: Rejections,
        ending: Ending,
        clock: Clock,
        *,
        idle_after: timedelta,
        delete_after: timedelta | None,
    ) -> None:
        self._index = index
        self._arcs = arcs
        self._rejections = rejections
        self._ending = ending
        self._clock = clock
        self._idle_after = idle_after
        self._delete_after = delete_after

    async def run(self) -> None:
        """Fails idle harvests, finishes interrupted endings and retires missing ARCs."""
        for harvest in await self._index.unsettled():
            if harvest.ending or await self._is_idle(harvest):
                hours = self._idle_after / timedelta(hours=1)
                note = f"It had no upload for {hours:g} hours."
                closed = await self._ending.close(harvest.harvest_id, HarvestStatus.FAILED, note)
                await self._ending.settle(closed)
        if self._delete_after is not None:
            while await self._arcs.retire_missing(self._clock() - self._delete_after):
                pass

    async def _is_idle(self, harvest: Harvest) -> bool:
        since = self._clock() - self._idle_after
        if harvest.started_at > since:
            return False
        last_upload = (await self._arcs.tally(harvest.harvest_id)).last_upload
        rejected = sum(group.count for group in await self._rejections.groups(harvest.harvest_id))
        newest = await self._rejections.oldest(harvest.harvest_id, max(rejected - 1, 0), 1)
        return max([last_upload or since, *(rejection.at for rejection in newest)]) <= since
