"""Keeps erasures and revocations in a second place, which a restore of CouchDB does not reach."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from arcdock.contracts.history import OwedErasure
from arcdock.contracts.purging import Progress
from arcdock.ingest.access.use_cases import RevokedList
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.model.erasing import LEDGER, LEDGER_WAIT, is_done_by
from arcdock.ingest.arcs.ports import Announcer, ArcIndex, ArcStore, Queue
from arcdock.ingest.restores.model import Entry, Erased, Revoked, entry_of, honoured
from arcdock.ingest.restores.ports import Git
from arcdock.kernel.batching import Batcher
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import UnavailableError

log = logging.getLogger(__name__)

# How long an operator's request waits for git. The recording goes on after that.
_PATIENCE_SECONDS = 10


class Recording:
    """Copies erasures and revocations from the store to the ledger."""

    def __init__(
        self,
        git: Git,
        index: ArcIndex,
        revoked: RevokedList,
        note: Callable[[Progress], Awaitable[None]],
    ) -> None:
        self._git = git
        self._index = index
        self._revoked = revoked
        self._note = note
        self._recorded: frozenset[Entry] = frozenset()
        self._runs = Batcher(self._record)

    async def record(self) -> None:
        """Returns once the ledger has all that was acknowledged before the call."""
        try:
            await asyncio.wait_for(self._runs.submit(None), _PATIENCE_SECONDS)
        except TimeoutError:
            raise UnavailableError("The git backend is slow to answer.") from None

    async def extend_ledger(self) -> None:
        """Asks git even if nothing is new, so that it also shows that the ledger can be read."""
        _, entries = await self._stored()
        await self._git.extend_ledger(entries)

    async def _stored(self) -> tuple[list[Arc], set[Entry]]:
        arcs = await self._index.ever_erased()
        entries: set[Entry] = {entry_of(arc, arc.erasure) for arc in arcs if arc.erasure}
        entries.update(map(Revoked, await self._revoked.fingerprints()))
        return arcs, entries

    async def _record(self, waiting: list[None]) -> list[None]:
        arcs, entries = await self._stored()
        try:
            if new := entries - self._recorded:
                self._recorded = await self._git.extend_ledger(new)
        except UnavailableError as error:
            await self._tell(arcs, f"{LEDGER_WAIT} {error}")
            raise
        await self._tell(arcs, "")
        return waiting

    async def _tell(self, arcs: Iterable[Arc], waits_for: str) -> None:
        untold = [
            OwedErasure(arc.arc_id, arc.rdi, erasure.began)
            for arc in arcs
            if (erasure := arc.erasure) and not is_done_by(erasure, LEDGER)
            if LEDGER not in erasure.waits or erasure.waits[LEDGER].cause != waits_for
        ]
        await self._note(Progress(LEDGER, untold, waits_for))


class Enforcing:
    """Applies the ledger to the store. It bypasses the guard, since the guard waits for it."""

    def __init__(
        self,
        git: Git,
        arcs: ArcStore,
        revoked: RevokedList,
        announcer: Announcer,
        clock: Clock,
    ) -> None:
        self._git = git
        self._arcs = arcs
        self._revoked = revoked
        self._announcer = announcer
        self._clock = clock

    async def enforce(self, *, is_restored: bool) -> bool:
        """Erases and revokes again what the store has lost. Tells whether it had lost anything."""
        entries = await self._git.extend_ledger(frozenset())
        certificates = {one.fingerprint for one in entries if isinstance(one, Revoked)}
        if certificates := certificates - await self._revoked.fingerprints():
            await self._revoked.add(certificates)
        erasures = sorted((one for one in entries if isinstance(one, Erased)), key=_recency)
        latest = {one.arc_id: one for one in erasures}
        changes = (
            self._arcs.change(
                arc_id, partial(honoured, one, self._clock(), is_restored=is_restored)
            )
            for arc_id, one in latest.items()
        )
        arcs = list(filter(None, await asyncio.gather(*changes)))
        for arc in arcs:
            await self._announcer.arc_changed(arc)
            await self._announcer.sync_owed(Queue(arc.rdi, arc.lane), arc.arc_id)
        if arcs or certificates:
            text = "After a restore, %d erasures and %d revocations are put in force again"
            log.warning(text, len(arcs), len(certificates))
        return bool(arcs or certificates)


def _recency(entry: Erased) -> tuple[object, ...]:
    return entry.recency
