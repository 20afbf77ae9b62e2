"""Keeps track of what each erasure still waits for, until it is complete."""

from dataclasses import dataclass
from functools import partial

from arcdock.contracts.history import OwedErasure
from arcdock.contracts.purging import Progress
from arcdock.ingest.arcs.model.arc import Wait
from arcdock.ingest.arcs.model.erasing import is_done_by, progressed, unblocked
from arcdock.ingest.arcs.ports import ArcIndex
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.kernel.clock import Clock

_OWED_AT_ONCE = 1000


@dataclass
class Completing:
    _index: ArcIndex
    _outbox: Outbox
    _clock: Clock

    async def owed(self, replica: str, *, exact: bool = False) -> list[OwedErasure]:
        """The erasures of which that replica has not yet done its part."""
        arcs = await (self._index.ever_erased() if exact else self._index.open_erasures())
        return [
            OwedErasure(arc.arc_id, arc.rdi, arc.erasure.began)
            for arc in arcs
            if arc.erasure and not is_done_by(arc.erasure, replica)
        ][: None if exact else _OWED_AT_ONCE]

    async def note(self, progress: Progress) -> None:
        wait = Wait(progress.waits_for, self._clock())
        await self._outbox.apply(
            (one.arc_id, partial(progressed, began=one.at, part=progress.replica, wait=wait))
            for one in progress.erasures
        )

    async def unblock(self) -> None:
        """Frees erasures that wait for a replica that is gone, or on a wrong clock. Run at each
        tick.
        """
        step = partial(unblocked, now=self._clock())
        arcs = await self._index.open_erasures()
        await self._outbox.apply((arc.arc_id, step) for arc in arcs if step(arc))
