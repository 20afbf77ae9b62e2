"""The ledger of erasures and revocations, on both backends."""

import asyncio
from contextlib import suppress

from arcdock.git.errors import TransientError
from arcdock.gitsync.ledger.use_cases import Ledger
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import SystemClock


async def test_racing_replicas_lose_no_line(backend):
    def replica():
        way = Backend(backend.projects.probe, connections=1, retry_seconds=1)
        return Ledger(backend.projects, backend.open, way, SystemClock())

    async def extend(lines):
        for _ in range(100):
            with suppress(TransientError):  # A rival holds the lock of a branch on disk.
                await replica().extend(OPERATOR, lines)
                break

    before = await replica().extend(OPERATOR, set())
    lines = [f"{backend.identifier} {number}" for number in range(3)]
    await asyncio.gather(*(extend({line, lines[0]}) for line in lines))
    held = await replica().extend(OPERATOR, set())
    assert sorted(held) == sorted(before + lines)
