"""Tells gitsync of owed work: at once for speed, and again whenever the message was lost."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from functools import partial

from arcdock.ingest.model.arc import Arc
from arcdock.ingest.ports import Announcer, ArcIndex, ArcStore, Queue
from arcdock.kernel.edits import Edit
from arcdock.kernel.ids import arc_id_of

log = logging.getLogger(__name__)

type Transition = Callable[[Arc], Arc | None]

_PAGE = 1000


class Outbox:
    def __init__(self, store: ArcStore, index: ArcIndex, announcer: Announcer) -> None:
        self._store = store
        self._index = index
        self.announcer = announcer

    async def publish(self, arc: Arc) -> None:
        if arc.sync.owed_since:
            await self.announcer.sync_owed(Queue(arc.rdi, arc.is_large), arc.arc_id)

    async def apply(self, transitions: Iterable[tuple[str, Transition]]) -> list[Arc]:
        """Stores each transition that has an effect, and publishes the work that it makes owed."""
        effects = await asyncio.gather(
            *(self._store.change(arc_id, partial(_edit, step)) for arc_id, step in transitions)
        )
        for arc, newly_owed in filter(None, effects):
            if newly_owed:
                await self.publish(arc)
        return [arc for arc, _ in filter(None, effects)]

    async def sweep(self) -> None:
        """Refills each queue that holds fewer messages than it is owed.

        A mere backlog is left alone, so queues do not swell while git is away.
        """
        queues = list(await self._index.owed_counts())
        if not queues:
            return
        # Syncs that end shorten a queue and uploads lengthen it, so it is measured on both sides.
        before = await self.announcer.queue_lengths(queues)
        owed = await self._index.owed_counts()
        after = await self.announcer.queue_lengths(queues)
        for queue in queues:
            if max(before[queue], after[queue]) < owed.get(queue, 0):
                log.info("Publishing %d owed syncs of %s again", owed[queue], queue.rdi)
                await self._refill(queue)

    async def _refill(self, queue: Queue) -> None:
        after = ""
        while identifiers := await self._index.owed(queue, after, _PAGE):
            for identifier in identifiers:
                await self.announcer.sync_owed(queue, arc_id_of(identifier, queue.rdi))
            after = identifiers[-1]


def _edit(transition: Transition, stored: Arc | None) -> Edit[Arc, tuple[Arc, bool] | None]:
    if stored is None or (arc := transition(stored)) is None:
        return Edit(None)
    return Edit((arc, arc.sync.ticket != stored.sync.ticket), arc)
