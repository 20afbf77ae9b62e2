"""Keeps every replica of every service off the store while a backup is restored through the API.

The restore's phase is one document. A replica reads it when its last look is over a second old,
and the restore waits longer than that after each change of phase.
"""

import math
from time import monotonic

import msgspec

from arcdock.contracts.restores import FENCE_LEASE_SECONDS, Phase, Restore, RestoringError
from arcdock.kernel.batching import Batcher
from arcdock.store.couchdb import Couch, Database

DATABASE, DOCUMENT = "restores", "restore"


class Fence:
    def __init__(self, couch: Couch) -> None:
        self._database = Database(couch, DATABASE, is_fenced=False)
        self._looks = Batcher(self._look, max_items=10_000)
        self._restore = Restore("", Phase.ENDED)
        self._looked_at = -math.inf

    async def __call__(self, *, writes: bool) -> str:
        """Raises RestoringError, or gives the store's edition."""
        is_old = monotonic() - self._looked_at > FENCE_LEASE_SECONDS
        if is_old or self._restore.phase is not Phase.ENDED:
            await self._looks.submit(None)
        phase = self._restore.phase
        if phase is Phase.CLOSED or (phase is Phase.READ_ONLY and writes):
            raise RestoringError
        return self._restore.edition

    async def _look(self, waiting: list[None]) -> list[None]:
        began = monotonic()
        leaves = (await self._database.read([DOCUMENT]))[DOCUMENT]
        found = (msgspec.json.decode(leaf.data, type=Restore) for leaf in leaves)
        self._restore = max(found, key=lambda one: one.recency, default=Restore("", Phase.ENDED))
        self._looked_at = began
        return waiting
