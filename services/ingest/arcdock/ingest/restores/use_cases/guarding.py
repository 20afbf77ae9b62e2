"""Lets nothing be read from a store that may have been restored, until it honours the ledger.

A restore restarts CouchDB or makes its databases anew. Without either, nothing waits for git. After
a restart, the replica's indexes tell whether the store has lost anything. If it has, or if the
indexes are gone too, requests wait until the ledger is in force; otherwise only for a moment. A
replica whose indexes are no newer than the backup sees no loss, so any that does warns it.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from functools import partial
from time import monotonic

from msgspec.structs import replace

from arcdock.contracts.restores import RESTORE_SECONDS, DoubtfulReplyError, Server
from arcdock.ingest.restores.model import Audit, Check
from arcdock.ingest.restores.ports import RestoreSigns
from arcdock.ingest.restores.use_cases.ledger import Enforcing
from arcdock.kernel.batching import Batcher
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import DocumentStore, Edit
from arcdock.kernel.errors import UnavailableError

CHECK = "check"
# Stored as `Check.databases` to warn all replicas: one has seen a restore, and cannot read the
# ledger yet.
_WARNING = "restored"
_PATIENCE_SECONDS = 1
_HELD = (
    "The store may have been restored, and serves nothing until its erasures and revocations "
    "are in force again."
)


class Guarding:
    def __init__(
        self, signs: RestoreSigns, checks: DocumentStore[Check], enforcing: Enforcing, clock: Clock
    ) -> None:
        self._signs = signs
        self._checks = checks
        self._enforcing = enforcing
        self._clock = clock
        self._looks = Batcher(self._look, max_items=10_000)
        self._enforcements = Batcher(self._enforce)
        # `Server.databases` as last found sound, and when CouchDB was last known to be unchanged.
        self._trusted: str | None = None
        self._heard_at = -math.inf
        self._must_look = True
        # How often a restore has been suspected. A reply that overlaps a suspicion is not trusted.
        self._doubts = 0
        self._has_served = False
        self._owes_enforcement = True
        self._is_restored = False
        self._awaited: asyncio.Future[None] | None = None
        # The sync states are those of a backup, and git has not been compared with them yet.
        self.owes_audit = False

    @asynccontextmanager
    async def guarded(self) -> AsyncIterator[None]:
        """To be entered around each request to a database that holds erasures or revocations."""
        await self._require_trust()
        doubts = self._doubts
        try:
            yield
        except UnavailableError:
            self._must_look = True
            raise
        await self._require_trust()
        if doubts != self._doubts:
            raise DoubtfulReplyError
        self._heard_at = monotonic()

    async def restored(self) -> None:
        """The entry point for a restore that arcdock is told of. It returns once the ledger is in
        force and an audit is owed. After UnavailableError, this replica serves nothing until then.
        """
        self._is_restored, self._must_look = True, True
        await self._looks.submit(None)

    async def restored_at(self) -> datetime | None:
        """When any replica last noticed a restore, or could not rule one out."""
        check = await self._checks.get(CHECK)
        return check.restored_at if check else None

    async def tend(self) -> None:
        """Looks for a restore or a warning, and retries a failed enforcement. Run at each tick."""
        last = await self._checks.get(CHECK)
        if last and last.databases == _WARNING:
            self._is_restored, self._must_look = True, True
        await self._looks.submit(None)
        if self._owes_enforcement:
            await self._enforcements.submit(False)

    async def _require_trust(self) -> None:
        """Looks for a restore only after a failure or a silence, so a busy replica pays nothing."""
        if self._must_look or monotonic() - self._heard_at > RESTORE_SECONDS:
            await self._looks.submit(None)

    async def _look(self, waiting: list[None]) -> list[None]:
        began = monotonic()
        server = await self._signs.server()
        if self._is_restored or not server.has_run_on(self._trusted, monotonic() - self._heard_at):
            self._trusted, self._must_look = None, True
            self._doubts += 1
            await self._dispel_doubt(server)
        self._trusted, self._must_look, self._has_served = server.databases, False, True
        self._heard_at = max(self._heard_at, began)
        return waiting

    async def _dispel_doubt(self, server: Server) -> None:
        last, has_gone_back = await self._checks.get(CHECK), await self._signs.has_gone_back()
        is_checked = last is not None and last.still_holds(server, self._clock())
        is_made_anew = last is not None and last.databases != server.databases
        self._is_restored |= bool(has_gone_back) or is_made_anew
        is_blind = last and not is_checked and has_gone_back is None and not self._has_served
        self.owes_audit = bool(last and last.audit and not last.audit.has_seen_arcs)
        if self._is_restored or is_blind:
            try:
                await self._wait_for_ledger()
            except UnavailableError:
                if has_gone_back:
                    await self._checks.change(CHECK, partial(_warning, self._clock()))
                raise
            await self._owe_audit(is_sure=self._is_restored)
        elif is_checked:
            return
        else:
            self._owes_enforcement = True
            with suppress(UnavailableError, TimeoutError):  # An ordinary restart needs no git.
                await asyncio.wait_for(self._enforcements.submit(False), _PATIENCE_SECONDS)
        now = Check(self._clock(), server.databases)
        await self._checks.change(
            CHECK, lambda was: Edit(None, replace(was or now, at=now.at, databases=now.databases))
        )
        self._is_restored = False

    async def _wait_for_ledger(self) -> None:
        """Waits briefly for the enforcement. A slow one goes on, and serves a later request."""
        if self._awaited is None:
            self._awaited = self._enforcements.submit(self._is_restored)
        awaited = self._awaited
        await asyncio.wait([awaited], timeout=_PATIENCE_SECONDS)
        if not awaited.done():
            raise UnavailableError(f"{_HELD} Try again shortly.")
        self._awaited = None
        try:
            awaited.result()
        except UnavailableError as error:
            raise UnavailableError(f"{_HELD} {error}") from error

    async def _enforce(self, are_restored: list[bool]) -> list[None]:
        doubts = self._doubts
        if await self._enforcing.enforce(is_restored=any(are_restored)):
            await self._owe_audit(is_sure=True)
        self._owes_enforcement &= doubts != self._doubts
        return [None] * len(are_restored)

    async def _owe_audit(self, *, is_sure: bool) -> None:
        now = self._clock()

        def owing(was: Check | None) -> Edit[Check, None]:
            was = was or Check(now, self._trusted or "")
            audit = Audit(now, is_sure or bool(was.audit and was.audit.is_sure))
            lost = () if audit.is_sure else was.lost
            return Edit(None, replace(was, audit=audit, lost=lost, restored_at=now))

        await self._checks.change(CHECK, owing)
        self.owes_audit = True


def _warning(now: datetime, was: Check | None) -> Edit[Check, None]:
    if was and was.databases == _WARNING:
        return Edit(None)
    return Edit(None, replace(was or Check(now, ""), at=now, databases=_WARNING))
