"""Erases an ARC, and lifts the blocks that an erasure or a revert has set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from arcdock.contracts.actions import REASON_LENGTH, ActionKind, Actions
from arcdock.contracts.history import OwedErasure
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.model.erasing import erased, reports_cleared
from arcdock.ingest.arcs.model.reverting import allowed
from arcdock.ingest.arcs.ports import ArcIndex
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import Reading
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import DocumentStore
from arcdock.kernel.errors import InvalidError

_OWED_AT_ONCE = 1000


@dataclass
class Erasing:
    _reading: Reading
    _index: ArcIndex
    _archive: Archive
    _outbox: Outbox
    _stores: Sequence[DocumentStore[Any]]
    _actions: Actions
    _clock: Clock

    async def erase(self, caller: Caller, arc_id: str, reason: str) -> Arc:
        """One write takes every crate out of reach, and records all that is still owed."""
        caller.require_operator()
        if not 0 < len(reason := reason.strip()) <= REASON_LENGTH:
            text = f"Say why, in 1 to {REASON_LENGTH} characters"
            raise InvalidError.at("reason", type="reason_invalid", msg=text)
        arc = await self._reading.arc(caller, arc_id)
        erase = partial(erased, by=caller.client_id, reason=reason, at=self._clock())
        async with self._actions.recording(
            caller,
            ActionKind.ERASE,
            subject=arc_id,
            rdi=arc.rdi,
            reason=reason,
            in_effect=arc.status is ArcStatus.ERASED and allowed(arc) != arc,
        ):
            [arc] = await self._outbox.announce([(arc_id, erase)])
        return arc

    async def allow(self, caller: Caller, arc_id: str, reason: str = "") -> Arc:
        caller.require_operator()
        arc = await self._reading.arc(caller, arc_id)
        is_allowed = allowed(arc) == arc
        async with self._actions.recording(
            caller,
            ActionKind.ALLOW,
            subject=arc_id,
            rdi=arc.rdi,
            reason=reason,
            in_effect=is_allowed,
        ):
            if not is_allowed:
                [arc] = await self._outbox.apply([(arc_id, allowed)])
        return arc

    async def owed(self, caller: Caller) -> list[OwedErasure]:
        """Those that the harvest service has yet to clear from what it stores."""
        caller.require_operator()
        return await self._index.owed_erasures(_OWED_AT_ONCE)

    async def cleared(self, caller: Caller, erasures: Sequence[OwedErasure]) -> None:
        caller.require_operator()
        await self._archive.tidy([one.arc_id for one in erasures])
        for store in self._stores:
            await store.compact()
        await self._outbox.apply(
            (one.arc_id, partial(reports_cleared, erased_at=one.at)) for one in erasures
        )
