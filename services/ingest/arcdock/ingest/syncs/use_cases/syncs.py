"""Hands owed syncs to gitsync, records how they ended, and schedules resyncs."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from arcdock.contracts.syncs import SyncReport, SyncRetry
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, SyncState
from arcdock.ingest.arcs.model.syncing import is_due, paused, postponed, reported, requested
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import ArcQuery, ArcReading
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import ARC_ID
from arcdock.kernel.parameters import MAX_PAGE_SIZE

log = logging.getLogger(__name__)


class Syncs:
    def __init__(
        self,
        store: ArcStore,
        reading: ArcReading,
        outbox: Outbox,
        clock: Clock,
        owes_audit: Callable[[], bool] = lambda: False,
    ) -> None:
        self._owes_audit = owes_audit
        self._store = store
        self._reading = reading
        self._outbox = outbox
        self._clock = clock

    async def jobs(self, caller: Caller, arc_ids: Sequence[str]) -> Iterable[tuple[Arc, bytes]]:
        """The ARCs whose sync is due, each with its crate still compressed."""
        caller.require_operator()
        ids = list(filter(ARC_ID.fullmatch, set(arc_ids)))
        found = await self._store.with_attachments(ids, packed=True)
        now = self._clock()
        return ((arc, crate) for arc, crate in found if is_due(arc, now))

    async def postpone(self, caller: Caller, retries: Sequence[SyncRetry]) -> None:
        caller.require_operator()
        await self._outbox.apply(
            (retry.arc_id, partial(postponed, retry=retry, at=self._clock()))
            for retry in retries
            if ARC_ID.fullmatch(retry.arc_id)
        )

    def explained(self, arc: Arc) -> Arc:
        """The ARC as it is shown: with the reason of a pause, or UNVERIFIED after a restore."""
        is_synced = arc.sync.state is SyncState.SYNCED and arc.status is not ArcStatus.ERASED
        if is_synced and self._owes_audit():  # That state is from a backup, and git may differ.
            return replace(arc, sync=replace(arc.sync, state=SyncState.UNVERIFIED))
        pause = self._outbox.announcer.pause_of(arc.rdi) if arc.sync.owed_since else None
        return paused(arc, pause) if pause else arc

    async def record(self, caller: Caller, reports: Sequence[SyncReport]) -> int:
        caller.require_operator()
        arcs = await self._outbox.apply(
            (report.arc_id, partial(reported, report=report, at=self._clock()))
            for report in reports
            if ARC_ID.fullmatch(report.arc_id)
        )
        for arc in arcs:
            if arc.sync.error and not arc.sync.owed_since:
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
        ids, is_upgrade = [arc.arc_id for arc in arcs], query.converter_below > 0
        return len(await self._request(ids, background=is_upgrade)), token

    async def _request(
        self, arc_ids: list[str], *, repair: bool = False, background: bool = False
    ) -> list[Arc]:
        transition = partial(requested, at=self._clock(), repair=repair, background=background)
        return await self._outbox.apply((arc_id, transition) for arc_id in arc_ids)
