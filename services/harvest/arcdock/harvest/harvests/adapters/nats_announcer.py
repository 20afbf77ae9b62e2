"""The end of a harvest, as a JetStream event."""

from arcdock.harvest.harvests import views
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.queue.jetstream import Broker


class NatsAnnouncer:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    async def harvest_ended(self, harvest: Harvest) -> None:
        await self._broker.announce("harvest.ended", views.harvest(harvest))
