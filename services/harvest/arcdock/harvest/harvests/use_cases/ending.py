"""Ends a harvest: close it, store its report, mark what is missing. Each step can be repeated."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from arcdock.contracts.actions import ActionKind, Actions
from arcdock.harvest.harvests.model.harvest import (
    ENDINGS,
    MESSAGE_LENGTH,
    Harvest,
    HarvestStatus,
    RemovalState,
    Section,
)
from arcdock.harvest.harvests.ports import Announcer, Arcs, HarvestStore
from arcdock.harvest.harvests.use_cases import access
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ConflictError, HarvestEndedError
from arcdock.kernel.parameters import one_of

log = logging.getLogger(__name__)

# A replica acknowledges uploads for this long after it last found a harvest open. The report
# waits a little longer after the closing, and so counts every upload that was acknowledged.
LEASE_SECONDS = 0.05
_LEASE_MARGIN = 1.1
_UPLOADS_WAIT_SECONDS = 10


@dataclass
class Ending:
    _store: HarvestStore
    _reports: Reports
    _absences: Absences
    _arcs: Arcs
    _announcer: Announcer
    _actions: Actions
    _clock: Clock
    lease_seconds: float = LEASE_SECONDS
    _settling: dict[str, asyncio.Task[Harvest]] = field(default_factory=dict)
    _uploads: dict[asyncio.Future[None], str] = field(default_factory=dict)

    @contextmanager
    def uploading(self, harvest_id: str) -> Iterator[None]:
        """Wraps an upload, so that a report derived on this replica waits for it and counts it."""
        done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._uploads[done] = harvest_id
        try:
            yield
        finally:
            del self._uploads[done]
            done.set_result(None)

    async def end(
        self,
        caller: Caller,
        harvest_id: str,
        status: str,
        *,
        partial: bool = False,
        message: str = "",
    ) -> Harvest:
        """`partial` makes a full harvest partial; `message` says why it ends as it does."""
        harvest = await access.stored(self._store, harvest_id)
        if not caller.is_operator:
            access.require_owner(caller, harvest)
        ending = one_of(ENDINGS, status, "status")
        if harvest.report is None:
            harvest = await self.close(harvest_id, ending, message, partial=partial)
        if harvest.ending is not ending:
            raise HarvestEndedError(f"This harvest has already ended as {harvest.ending}.")
        if partial and not harvest.partial:
            raise HarvestEndedError("This harvest has already ended as a full one.")
        return await self.settle(harvest)

    async def approve(self, caller: Caller, harvest_id: str, reason: str = "") -> Harvest:
        async with self._deciding(caller, harvest_id, ActionKind.APPROVE, reason):
            harvest = await self._advance_removals(
                harvest_id, RemovalState.HELD, RemovalState.APPROVED, approved_by=caller.client_id
            )
            if _state_of(harvest) is RemovalState.SETTLED:
                raise ConflictError(
                    "Nothing is left to approve: the ARCs have returned, "
                    "or a later harvest decides."
                )
            if _state_of(harvest) is RemovalState.DISMISSED:
                raise ConflictError("These removals were dismissed.")
        return await self._settle(harvest)

    async def dismiss(self, caller: Caller, harvest_id: str, reason: str = "") -> Harvest:
        changes = {"count": 0, "dismissed_by": caller.client_id}
        async with self._deciding(caller, harvest_id, ActionKind.DISMISS, reason):
            harvest = await self._advance_removals(
                harvest_id, RemovalState.HELD, RemovalState.DISMISSED, **changes
            )
            if _state_of(harvest) in (RemovalState.APPROVED, RemovalState.APPLIED):
                raise ConflictError("These ARCs were already marked as missing.")
        return harvest

    @asynccontextmanager
    async def _deciding(
        self, caller: Caller, harvest_id: str, kind: ActionKind, reason: str
    ) -> AsyncIterator[None]:
        """The first decision on a hold wins, and only that one is recorded."""
        caller.require_operator()
        harvest = await self.review_hold(await access.stored(self._store, harvest_id))
        if harvest.removals is None:
            raise ConflictError("This harvest holds no removals.")
        async with self._actions.recording(
            caller,
            kind,
            subject=harvest_id,
            rdi=harvest.rdi,
            reason=reason,
            in_effect=not harvest.is_held,
        ):
            yield

    async def review_hold(self, harvest: Harvest) -> Harvest:
        """Stores the hold as settled if it has ended by itself."""
        if harvest.is_held and not (await self._absences.current(harvest)).is_held:
            return await self._advance_removals(
                harvest.harvest_id, RemovalState.HELD, RemovalState.SETTLED, count=0
            )
        return harvest

    async def close(
        self, harvest_id: str, ending: HarvestStatus, note: str = "", *, partial: bool = False
    ) -> Harvest:
        """Stops the harvest from taking uploads.

        If it is closed already, the first closing stands.
        """
        now, note = self._clock(), note[:MESSAGE_LENGTH]

        def closed(held: Harvest) -> Harvest:
            if held.ending:
                return held
            if partial and not held.partial:
                held = replace(held, partial=True, turned_partial=True)
            return replace(held, ending=ending, completed_at=now, note=note)

        return await self.change(harvest_id, closed)

    async def settle(self, closed: Harvest) -> Harvest:
        """Stores the report and marks the missing. Callers share the work, which outlives them."""
        if closed.is_settled:
            return closed
        harvest_id = closed.harvest_id
        if harvest_id not in self._settling:
            task = self._settling[harvest_id] = asyncio.create_task(self._settle(closed))
            task.add_done_callback(lambda _: self._settling.pop(harvest_id))
        return await asyncio.shield(self._settling[harvest_id])

    async def _settle(self, harvest: Harvest) -> Harvest:
        if harvest.report is None:
            harvest = await self._store_report(harvest)
        if harvest.is_settled:
            return harvest
        marked = 0
        async for identifiers in self._reports.identifiers(harvest, Section.MISSING):
            unseen = await self._absences.without_rejected(harvest, identifiers)
            marked += await self._arcs.mark_missing(harvest, unseen)
        return await self._advance_removals(
            harvest.harvest_id, RemovalState.APPROVED, RemovalState.APPLIED, count=marked
        )

    async def _store_report(self, closed: Harvest) -> Harvest:
        # The closing is written again, since only one node of a cluster may hold it so far.
        closed = await self.change(closed.harvest_id, lambda harvest: harvest)
        if closed.report:
            return closed
        await asyncio.gather(
            asyncio.sleep(self.lease_seconds * _LEASE_MARGIN),
            self._reports.progress(closed),  # Brings the indexes up to date meanwhile.
        )
        if uploads := [done for done, id in self._uploads.items() if id == closed.harvest_id]:
            await asyncio.wait(uploads, timeout=_UPLOADS_WAIT_SECONDS)
        report, removals = await self._reports.derive(closed)
        derived = replace(closed, report=report, removals=removals)
        ended = await self.change(closed.harvest_id, lambda held: held if held.report else derived)
        if ended.report == report:
            ids = {"harvest_id": ended.harvest_id, "rdi": ended.rdi}
            log.info("The harvest ended as %s", ended.status, extra=ids | {"counts": report.counts})
            await self._announcer.harvest_ended(ended)
        return ended

    async def _advance_removals(
        self, harvest_id: str, old: RemovalState, new: RemovalState, **changes: object
    ) -> Harvest:
        def advance(held: Harvest) -> Harvest:
            return held.with_removals(state=new, **changes) if _state_of(held) is old else held

        return await self.change(harvest_id, advance)

    async def change(self, harvest_id: str, step: Callable[[Harvest], Harvest]) -> Harvest:
        def decide(stored: Harvest | None) -> Edit[Harvest, Harvest]:
            if stored is None:
                raise access.no_such_harvest()
            # Written even if unchanged: in a cluster, only a write proves that a quorum holds it.
            harvest = replace(step(stored))
            return Edit(harvest, harvest)

        return await self._store.change(harvest_id, decide)


def _state_of(harvest: Harvest) -> RemovalState | None:
    return harvest.removals.state if harvest.removals else None
