"""Brings the index up to date: while the store is quiet, or as soon as a reader needs it.

Reading a crate costs about as much as storing it, so uploads do none of this work.
"""

import asyncio
import math
import time
import uuid
from collections.abc import Coroutine, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from arcdock.crate.text import HUGE_BYTES
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.model.correcting import name_of
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.search.model.description import StoredCrate
from arcdock.ingest.search.ports import CrateReader, IndexBacklog, IndexWriter
from arcdock.kernel.batching import chunks
from arcdock.kernel.errors import UnavailableError

TICK_SECONDS = 2
BEING_BUILT = "The search index is being built. Try again shortly."
_STEP_ARCS = 200
_STEP_BYTES = 4 << 20
# The most `IndexBacklog.activity` between two ticks that still counts as quiet: some twenty writes.
_QUIET = 100
_BUSY_STEP_SECONDS = 20
_HURRY_SECONDS = 60
_HUGE_LOOKAHEAD = 50
_QUIET_AFTER_HUGE = timedelta(minutes=1)


class Indexing:
    def __init__(
        self, store: ArcStore, backlog: IndexBacklog, reader: CrateReader, index: IndexWriter
    ) -> None:
        self._store = store
        self._backlog = backlog
        self._reader = reader
        self._index = index
        self._turn = asyncio.Lock()
        self._steps: set[asyncio.Task[Any]] = set()
        self._activity = 0
        self._stepped_at = time.monotonic()
        self._hurry_until = 0.0

    async def catch_up(self, rdis: frozenset[str] | None, *, most: float = math.inf) -> bool:
        """Indexes each change in those RDIs that was acknowledged before the call.

        If more than `most` ARCs are on the backlog, it returns False and leaves them.
        """
        token = await self._in_turn(self._prepare())
        counts = self._backlog.counts(rdis)
        if sum(counts.values()) > most:
            return False
        # It stops at what is now the backlog's last ARC, or a running harvest would keep it going.
        for rdi, last in [(rdi, self._backlog.last(rdi)) for rdi in counts]:
            after: str | None = ""
            while after is not None and after < last:
                after = await self.step(rdi, after)
        if token != self._backlog.token():
            raise UnavailableError(BEING_BUILT)
        return True

    async def step(self, rdi: str, after: str) -> str | None:
        """Indexes one batch after `after`. Returns its last identifier, or None if none is left."""
        return await self._in_turn(self._step(rdi, after))

    async def describe(self, arc: Arc) -> None:
        """Indexes this ARC now, ahead of the backlog."""
        await self.describe_each([arc.arc_id])

    async def describe_each(self, arc_ids: Sequence[str]) -> None:
        await self._in_turn(self._describe(arc_ids))

    async def purge(self) -> None:
        """Returns once the index's file has no text of any ARC that was erased before the call."""
        await self._in_turn(self._purge())

    def hurry(self) -> None:
        """Indexes even while the store is busy, as a reader who gave up is likely to come back."""
        self._hurry_until = time.monotonic() + _HURRY_SECONDS

    async def tend(self) -> None:
        """Works off the backlog while the store is quiet.

        Run at each tick; idle, it costs nothing.
        """
        if self._backlog.erased(1):
            await self._in_turn(self._prepare())
        if self._index.is_purge_due:
            await self.purge()
        if not self._may_step():
            return
        for rdi in self._backlog.counts(None):
            after: str | None = ""
            while after is not None and not self._huge_ones_arrive(rdi, after):
                after = await self.step(rdi, after)
                if not self._may_step():
                    return

    def _huge_ones_arrive(self, rdi: str, after: str) -> bool:
        """Whether huge crates have just arrived.

        They look quiet, as few writes, but fill memory.
        """
        lately = datetime.now(UTC) - _QUIET_AFTER_HUGE
        owed = self._backlog.owed(rdi, after, _HUGE_LOOKAHEAD)
        return any(arc.size > HUGE_BYTES and arc.last_changed > lately for arc in owed)

    def _may_step(self) -> bool:
        before, self._activity, now = self._activity, self._backlog.activity(), time.monotonic()
        is_due = now < self._hurry_until or now - self._stepped_at > _BUSY_STEP_SECONDS
        return is_due or abs(self._activity - before) <= _QUIET

    async def _in_turn[R](self, work: Coroutine[Any, Any, R]) -> R:
        """Runs one piece of work at a time.

        Once begun it is finished, even if its caller leaves.
        """
        try:
            await self._turn.acquire()
        except asyncio.CancelledError:
            work.close()
            raise
        task = asyncio.create_task(work)
        self._steps.add(task)
        task.add_done_callback(self._end_turn)
        return await asyncio.shield(task)

    def _end_turn(self, task: asyncio.Task[Any]) -> None:
        self._steps.discard(task)
        self._turn.release()

    async def _prepare(self) -> str:
        await self._backlog.refresh()
        token = await self._index.token()
        if token is None or token != self._backlog.token():
            self._backlog.restart(token := uuid.uuid4().hex)
            await self._index.recreate(token)
        while erased := self._backlog.erased(10 * _STEP_ARCS):
            await self._index.erase(erased)
            self._backlog.settle(erased)
        return token

    async def _purge(self) -> None:
        await self._prepare()
        await self._index.purge()

    async def _step(self, rdi: str, after: str) -> str | None:
        await self._prepare()
        if not (owed := self._backlog.owed(rdi, after, _STEP_ARCS)):
            return None
        parts = chunks(owed, lambda arc: arc.size, max_items=_STEP_ARCS, max_bytes=_STEP_BYTES)
        arcs = next(parts)
        await self._put(arcs)
        self._stepped_at = time.monotonic()
        return arcs[-1].identifier if len(arcs) < len(owed) or len(owed) == _STEP_ARCS else None

    async def _describe(self, arc_ids: Sequence[str]) -> None:
        await self._prepare()
        arcs = [arc for arc in self._backlog.arcs(arc_ids) if arc.status is not ArcStatus.ERASED]
        for part in chunks(arcs, lambda arc: arc.size, max_items=_STEP_ARCS, max_bytes=_STEP_BYTES):
            await self._put(part)

    async def _put(self, arcs: Sequence[Arc]) -> None:
        undescribed = await self._index.undescribed(arcs)
        # An ARC whose crate is not found keeps the empty bytes, and is indexed as unreadable.
        found = {arc.arc_id: (arc, b"") for arc in undescribed}
        if found:
            stored = await self._store.with_attachments(list(found), packed=True)
            found |= {
                arc.arc_id: (arc, packed)
                for arc, packed in stored
                if arc.status is not ArcStatus.ERASED
            }
        crates = [
            StoredCrate(arc_id, arc.identifier, name_of(arc), arc.size, packed, arc.in_force)
            for arc_id, (arc, packed) in found.items()
        ]
        descriptions = dict(
            zip(found, await self._reader.read(crates) if crates else (), strict=True)
        )
        # An ARC that was read with its crate may be newer than the backlog's copy, and is
        # preferred.
        indexed = [found.get(arc.arc_id, (arc,))[0] for arc in arcs]
        await self._index.put(indexed, descriptions)
        self._backlog.settle(indexed)
