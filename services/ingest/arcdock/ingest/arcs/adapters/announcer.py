"""Owed syncs and events, as JetStream messages."""

import time
from collections.abc import Iterable

import msgspec

from arcdock.contracts.syncs import Backlog, Heartbeat, Pause
from arcdock.ingest.arcs import views
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import Queue
from arcdock.queue.jetstream import (
    HEARTBEAT_SECONDS,
    HEARTBEAT_SUBJECT,
    SYNC_STREAM,
    Broker,
    sync_subject,
)
from arcdock.telemetry import metrics

_SILENT_SECONDS = 3.5 * HEARTBEAT_SECONDS


class NatsAnnouncer:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._heard: dict[str, tuple[float, Heartbeat]] = {}
        broker.listen(HEARTBEAT_SUBJECT, self._on_heartbeat)

    async def sync_owed(self, queue: Queue, arc_id: str) -> None:
        await self._broker.send(_subject(queue), arc_id.encode(), SYNC_STREAM)

    async def arc_changed(self, arc: Arc) -> None:
        await self._broker.announce("arc.changed", views.notice(arc))

    async def arc_synced(self, arc: Arc) -> None:
        metrics.SYNC_RESULTS.labels(arc.rdi, arc.sync.state.lower()).inc()
        await self._broker.announce("arc.synced", views.notice(arc))

    async def backlogs(self, queues: Iterable[Queue]) -> dict[Queue, Backlog]:
        found = await self._broker.backlogs()
        return {queue: found[_subject(queue)] for queue in queues if _subject(queue) in found}

    def pause_of(self, rdi: str) -> Pause | None:
        if fault := self._broker.fault:
            return Pause(fault)
        since = time.monotonic() - _SILENT_SECONDS
        pauses = [
            next((pause for pause in heartbeat.pauses if pause.rdi in ("", rdi)), None)
            for at, heartbeat in self._heard.values()
            if at > since
        ]
        if not pauses and self._broker.connected_at < since:
            return Pause("No gitsync with workers is running, or it cannot reach NATS.")
        # Syncs are paused only if every gitsync replica says so.
        return pauses[0] if pauses and all(pauses) else None

    def _on_heartbeat(self, _: str, payload: bytes) -> None:
        heartbeat, now = msgspec.json.decode(payload, type=Heartbeat), time.monotonic()
        recent = (item for item in self._heard.items() if item[1][0] > now - _SILENT_SECONDS)
        self._heard = dict(recent) | {heartbeat.replica: (now, heartbeat)}


def _subject(queue: Queue) -> str:
    return sync_subject(queue.rdi, queue.lane)
