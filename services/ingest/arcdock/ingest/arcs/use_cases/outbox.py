"""Tells gitsync of owed work: at once for speed, and again whenever the message was lost."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import Announcer, ArcIndex, ArcStore, Queue
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.ids import arc_id_of

log = logging.getLogger(__name__)

type Transition = Callable[[Arc], Arc | None]

_PAGE = 1000
# A sync that became due less long ago is probably under way.
_GRACE = timedelta(seconds=3)


class Outbox:
    def __init__(
        self, store: ArcStore, index: ArcIndex, announcer: Announcer, clock: Clock
    ) -> None:
        self._store = store
        self._index = index
        self.announcer = announcer
        self._clock = clock
        # For each queue with a backlog: its last message's number at a sweep, and that sweep's
        # `due_by`.
        self._checkpoints: dict[Queue, tuple[int, datetime]] = {}

    async def publish(self, arc: Arc) -> None:
        if arc.sync.owed_since:
            await self.announcer.sync_owed(Queue(arc.rdi, arc.lane), arc.arc_id)

    async def apply(self, transitions: Iterable[tuple[str, Transition]]) -> list[Arc]:
        """Stores each transition that has an effect, and publishes the work that it makes owed."""
        effects = await asyncio.gather(
            *(self._store.change(arc_id, partial(_edit, step)) for arc_id, step in transitions)
        )
        for arc, newly_owed in filter(None, effects):
            if newly_owed:
                await self.publish(arc)
        return [arc for arc, _ in filter(None, effects)]

    async def announce(self, transitions: Iterable[tuple[str, Transition]]) -> list[Arc]:
        """Like `apply`, and also publishes an `arc.changed` event for each changed ARC."""
        arcs = await self.apply(transitions)
        for arc in arcs:
            await self.announcer.arc_changed(arc)
        return arcs

    async def sweep(self) -> None:
        """Publishes again each sync that is still due, though its queue has passed its message.

        A mere backlog is left alone, so queues do not swell while git is away.
        """
        due_by = self._clock() - _GRACE
        queues = await self._index.owed_queues()
        backlogs = await self.announcer.backlogs(queues) if queues else {}
        checkpoints, self._checkpoints = self._checkpoints, {}
        for queue in queues:
            backlog = backlogs.get(queue)
            if backlog is None or not backlog.undelivered:
                await self._refill(queue, due_by)
                continue
            end, due_then = checkpoints.get(queue, (backlog.published_up_to, due_by))
            # If the last message's number has gone back, NATS has lost the stream and made a new
            # one.
            if backlog.delivered_up_to >= end or backlog.published_up_to < end:
                await self._refill(queue, due_then)
            else:
                self._checkpoints[queue] = end, due_then

    async def _refill(self, queue: Queue, due_by: datetime) -> None:
        after = ""
        while identifiers := await self._index.due(queue, due_by, after, _PAGE):
            log.info("Publishing %d owed syncs of %s again", len(identifiers), queue.rdi)
            for identifier in identifiers:
                await self.announcer.sync_owed(queue, arc_id_of(identifier, queue.rdi))
            after = identifiers[-1]


def _edit(transition: Transition, stored: Arc | None) -> Edit[Arc, tuple[Arc, bool] | None]:
    if stored is None or (arc := transition(stored)) is None:
        return Edit(None)
    return Edit((arc, arc.sync.ticket != stored.sync.ticket), arc)
