"""Whether a running harvest still gets uploads."""

from dataclasses import dataclass
from datetime import timedelta

from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.harvest.harvests.ports import Arcs, Rejections
from arcdock.kernel.clock import Clock


@dataclass
class Activity:
    _arcs: Arcs
    _rejections: Rejections
    _clock: Clock

    async def is_idle(self, harvest: Harvest, span: timedelta) -> bool:
        """Whether the harvest has had no upload for that long, neither accepted nor rejected."""
        since = self._clock() - span
        if harvest.started_at > since:
            return False
        last_upload = (await self._arcs.tally(harvest.harvest_id)).last_upload
        rejected = sum(group.count for group in await self._rejections.groups(harvest.harvest_id))
        newest = await self._rejections.oldest(harvest.harvest_id, max(rejected - 1, 0), 1)
        return max([last_upload or since, *(rejection.at for rejection in newest)]) <= since
