"""Tells ingest that this replica runs, and why it waits."""

import uuid
from collections.abc import Callable, Sequence

import msgspec

from arcdock.contracts.syncs import Heartbeat, Pause
from arcdock.queue.jetstream import HEARTBEAT_SUBJECT, Broker


class Heartbeats:
    def __init__(self, broker: Broker, pauses: Callable[[], Sequence[Pause]]) -> None:
        self._broker = broker
        self._pauses = pauses
        self._replica = uuid.uuid4().hex

    async def send(self) -> None:
        heartbeat = Heartbeat(self._replica, tuple(self._pauses()))
        await self._broker.send(HEARTBEAT_SUBJECT, msgspec.json.encode(heartbeat))
