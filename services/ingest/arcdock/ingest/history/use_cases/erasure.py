"""Erases an ARC, and lifts the blocks that an erasure or a revert has set."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.actions import REASON_LENGTH, ActionKind, Actions
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.arcs.model.erasing import erased, without_project
from arcdock.ingest.arcs.model.reverting import allowed
from arcdock.ingest.arcs.ports import ErasedDatasets
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import ConflictError, InvalidError, UnavailableError


@dataclass
class Erasing:
    _reading: ArcReading
    _outbox: Outbox
    # Brings the ledger in git up to date.
    _record: Callable[[], Awaitable[None]]
    _actions: Actions
    _clock: Clock
    _datasets: ErasedDatasets

    async def erase(
        self, caller: Caller, arc_id: str, reason: str, repository_gone: bool = False
    ) -> Arc:
        """One write takes every crate out of reach, and records all that is still owed."""
        caller.require_operator()
        if not 0 < len(reason := reason.strip()) <= REASON_LENGTH:
            text = f"Say why, in 1 to {REASON_LENGTH} characters"
            raise InvalidError.at("reason", type="reason_invalid", msg=text)
        arc = await self._reading.arc(caller, arc_id)
        if repository_gone:
            if arc.status is not ArcStatus.ERASED:
                raise ConflictError(
                    "Erase the ARC first, so that arcdock tries to delete its project."
                )
            await self._outbox.apply([(arc_id, without_project)])
        is_erased = arc.status is ArcStatus.ERASED
        key, signs = ("", ()) if is_erased else await self._datasets.digests_of(arc)
        erase = partial(
            erased, by=caller.client_id, reason=reason, at=self._clock(), key=key, signs=signs
        )
        async with self._actions.recording(
            caller,
            ActionKind.ERASE,
            subject=arc_id,
            rdi=arc.rdi,
            reason=reason,
            in_effect=is_erased and allowed(arc) != arc,
        ):
            await self._outbox.announce([(arc_id, erase)])
        await self._datasets.catch_up()
        await self._try_to_record()
        return await self._reading.arc(caller, arc_id)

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
        if arc.erasure:
            await self._datasets.catch_up()
            await self._try_to_record()
        return arc

    async def _try_to_record(self) -> None:
        """Git's outage must not fail an erasure.

        It is recorded later, and incomplete until then.
        """
        with suppress(UnavailableError):
            await self._record()
