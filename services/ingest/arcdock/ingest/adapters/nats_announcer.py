"""Owed syncs and events, as JetStream messages."""

from collections.abc import Iterable

from arcdock.ingest import views
from arcdock.ingest.model.arc import Arc
from arcdock.ingest.ports import Queue
from arcdock.queue.jetstream import Broker, sync_subject
from arcdock.telemetry import metrics


class NatsAnnouncer:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker

    async def sync_owed(self, queue: Queue, arc_id: str) -> None:
        await self._broker.send(_subject(queue), arc_id.encode())

    async def arc_changed(self, arc: Arc) -> None:
        await self._broker.announce("arc.changed", views.notice(arc))

    async def arc_synced(self, arc: Arc) -> None:
        metrics.SYNC_RESULTS.labels(arc.rdi, arc.sync.state.lower()).inc()
        await self._broker.announce("arc.synced", views.notice(arc))

    async def queue_lengths(self, queues: Iterable[Queue]) -> dict[Queue, int]:
        lengths = await self._broker.queue_lengths()
        return {queue: lengths.get(_subject(queue), 0) for queue in queues}


def _subject(queue: Queue) -> str:
    return sync_subject(queue.rdi, large=queue.large)
