"""Replaces the store with a backup, while every replica of every service keeps off it.

A restore that is interrupted leaves the store closed, and the next one starts from nothing again.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from arcdock.contracts.actions import Action, ActionKind, ActionLog, Actions
from arcdock.contracts.backups import DATABASE_NAME, Page
from arcdock.contracts.restores import FENCE_LEASE_SECONDS, Phase, Restore
from arcdock.ingest.backups.model import MERGED, OWN, SPARED, is_backed_up
from arcdock.ingest.backups.ports import Databases
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import DocumentStore, Edit
from arcdock.kernel.errors import ConflictError, InvalidError, UnavailableError
from arcdock.kernel.words import counted

# After this time, every replica obeys a new phase.
_SETTLING_SECONDS = 1.5 * FENCE_LEASE_SECONDS
_NONE_YET = Restore("", Phase.ENDED)


@dataclass
class Restoring:
    _databases: Databases
    _restores: DocumentStore[Restore]
    # The id of the one document in `_restores`.
    _latest: str
    _count_arcs: Callable[[], Awaitable[int]]
    # Gives the ledger each erasure and revocation, and writes nothing to the store.
    _extend_ledger: Callable[[], Awaitable[None]]
    # Returns once the restored store honours the ledger.
    _enforce_ledger: Callable[[], Awaitable[None]]
    _log: ActionLog
    _clock: Clock

    async def begin(
        self, caller: Caller, format: int, taken_at: datetime, *, replaces_arcs: bool
    ) -> str:
        """Closes and empties the store, and returns the restore's id. It voids any earlier one."""
        caller.require_operator()
        self._require_readable(format)
        if absent := await self._databases.absent_nodes():
            raise UnavailableError(f"A restore needs every node of CouchDB. {absent[0]} is away.")
        last, now = await self._restores.get(self._latest) or _NONE_YET, self._clock()
        restore = Restore(
            id=f"{now:%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}",
            phase=Phase.READ_ONLY,
            edition=last.edition,
            subject=f"backup of {taken_at:%Y-%m-%d %H:%M:%S}Z",
            spared=last.spared,
        )
        if last.phase is not Phase.CLOSED:
            if not replaces_arcs and (arcs := await self._count_arcs()):
                raise ConflictError(f"The store has {counted(arcs, 'ARC')}.")
            # Tried before writes are stopped, so that uploads are not held up in vain if git is
            # down.
            await self._extend_ledger()
            if last.phase is Phase.ENDED:
                asked = Action(now, ActionKind.RESTORE, restore.subject, None, caller.client_id, "")
                await self._log.begin(asked, in_effect=False)
            last = restore = await self._stop_writes(last, restore)
        await self._swap(last, closed := replace(restore, phase=Phase.CLOSED, edition=restore.id))
        await asyncio.sleep(_SETTLING_SECONDS)
        for name in await self._databases.names():
            if name != OWN and name not in MERGED and name not in closed.spared:
                await self._under_way(closed.id)
                await self._databases.empty(name)
        return closed.id

    async def store(self, caller: Caller, restore_id: str, page: Page) -> None:
        caller.require_operator()
        self._require_readable(page.format)
        restore, name, documents = await self._under_way(restore_id), page.database, page.documents
        if not (documents and is_backed_up(name)) or name in restore.spared:
            return
        if name in MERGED:
            documents = await self._databases.lacking(name, documents)
        await self._databases.write(name, documents, restore_id)

    async def complete(self, caller: Caller, restore_id: str, counts: Mapping[str, int]) -> None:
        """`counts` are the backup's documents, by database."""
        caller.require_operator()
        restore = await self._restores.get(self._latest) or _NONE_YET
        is_repeated = restore.phase is Phase.ENDED and restore.edition == restore_id
        if not (is_repeated and restore_id):
            restore = await self._under_way(restore_id)
            await self._require_whole(restore, counts)
            await self._swap(restore, replace(restore, phase=Phase.ENDED))
        async with Actions(self._log, self._clock).recording(
            caller,
            ActionKind.RESTORE,
            subject=restore.subject,
            rdi=None,
            reason="",
            in_effect=is_repeated,
        ):
            await self._enforce_ledger()

    async def _stop_writes(self, last: Restore, restore: Restore) -> Restore:
        """Makes the store read-only and completes the ledger. A failure reopens it unchanged."""
        try:
            await self._swap(last, restore)
            await asyncio.sleep(_SETTLING_SECONDS)
            await self._extend_ledger()
            spared = SPARED.intersection(await self._databases.names())
            in_use = [name for name in sorted(spared) if await self._databases.count(name)]
        except BaseException:
            await asyncio.shield(self._restores.change(self._latest, partial(_given_up, restore)))
            raise
        return replace(restore, spared=tuple(in_use))

    async def _require_whole(self, restore: Restore, counts: Mapping[str, int]) -> None:
        if "arcs" not in counts or not all(map(DATABASE_NAME.fullmatch, counts)):
            text = "Count each database of the backup"
            raise InvalidError.at("documents", type="field_invalid", msg=text)
        for name, expected in counts.items():
            if is_backed_up(name) and name not in restore.spared:
                if await self._databases.count(name) < expected:
                    await asyncio.sleep(_SETTLING_SECONDS)  # A cluster's last copy may lag.
                if (lacking := expected - await self._databases.count(name)) > 0:
                    raise ConflictError(f"The restore lacks {lacking:,} documents of {name}.")

    async def _under_way(self, restore_id: str) -> Restore:
        restore = await self._restores.get(self._latest) or _NONE_YET
        if (restore.id, restore.phase) != (restore_id, Phase.CLOSED):
            raise _overtaken()
        return restore

    async def _swap(self, old: Restore, new: Restore) -> None:
        def decide(stored: Restore | None) -> Edit[Restore, None]:
            if (stored or _NONE_YET).recency not in (old.recency, new.recency):
                raise _overtaken()
            return Edit(None, new)

        await self._restores.change(self._latest, decide)

    def _require_readable(self, format: int) -> None:
        if format > self._databases.format:
            text = "A later release took this backup. Upgrade arcdock first"
            raise InvalidError.at("format", type="format_unknown", msg=text)


def _given_up(restore: Restore, stored: Restore | None) -> Edit[Restore, None]:
    return Edit(None, replace(restore, phase=Phase.ENDED) if stored == restore else None)


def _overtaken() -> ConflictError:
    return ConflictError("This restore is not under way: it has ended, or another has begun.")
