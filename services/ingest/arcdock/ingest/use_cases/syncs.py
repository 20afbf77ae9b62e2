"""Hands owed syncs to gitsync, records how they ended, and owes them again on request."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from arcdock.ingest.model.arc import Arc
from arcdock.ingest.model.syncing import reported, requested
from arcdock.ingest.ports import ArcStore
from arcdock.ingest.use_cases.outbox import Outbox
from arcdock.ingest.use_cases.reading import ArcQuery, Reading
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import ARC_ID
from arcdock.kernel.parameters import MAX_PAGE_SIZE
from arcdock.kernel.syncs import SyncReport

log = logging.getLogger(__name__)


class Syncs:
    def __init__(self, store: ArcStore, reading: Reading, outbox: Outbox, clock: Clock) -> None:
        self._store = store
        self._reading = reading
        self._outbox = outbox
        self._clock = clock

    async def jobs(self, caller: Caller, arc_ids: Sequence[str]) -> Iterable[tuple[Arc, bytes]]:
        caller.require_operator()
        found = await self._store.with_attachments(list(filter(ARC_ID.fullmatch, set(arc_ids))))
        return ((arc, crate) for arc, crate in found if arc.sync.owed_since)

    async def record(self, caller: Caller, reports: Sequence[SyncReport]) -> int:
        caller.require_operator()
        arcs = await self._outbox.apply(
            (report.arc_id, partial(reported, report=report, at=self._clock()))
            for report in reports
            if ARC_ID.fullmatch(report.arc_id)
        )
        for arc in arcs:
            if arc.sync.error:
                ids = {"arc_id": arc.arc_id, "rdi": arc.rdi}
                log.warning("The sync failed: %s", arc.sync.error, extra=ids)
            if not arc.sync.owed_since:
                await self._outbox.announcer.arc_synced(arc)
        return len(arcs)

    async def resync(self, caller: Caller, arc_id: str, *, repair: bool = False) -> Arc:
        await self._reading.arc(caller, arc_id)
        [arc] = await self._request([arc_id], repair=repair)
        return arc

    async def resync_page(self, caller: Caller, query: ArcQuery) -> tuple[int, str]:
        """The number scheduled, and the token with which to go on."""
        arcs, token = await self._reading.page(caller, replace(query, page_size=MAX_PAGE_SIZE))
        return len(await self._request([arc.arc_id for arc in arcs], repair=False)), token

    async def _request(self, arc_ids: list[str], *, repair: bool) -> list[Arc]:
        transition = partial(requested, at=self._clock(), repair=repair)
        return await self._outbox.apply((arc_id, transition) for arc_id in arc_ids)
