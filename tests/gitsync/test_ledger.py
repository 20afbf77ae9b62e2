"""The ledger of erasures and revocations, on both backends."""

import asyncio

from arcdock.gitsync.ledger.use_cases import Ledger
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import SystemClock


async def test_racing_replicas_lose_no_line(backend):
    def replica():
        way = Backend(backend.projects.probe, connections=1, retry_seconds=1)
        return Ledger(backend.projects, backend.open, way, SystemClock())

    before = await replica().extend(OPERATOR, set())
    lines = [f"{backend.identifier} {number}" for number in range(3)]
    await asyncio.gather(*(replica().extend(OPERATOR, {line, lines[0]}) for line in lines))
    held = await replica().extend(OPERATOR, set())
    assert sorted(held) == sorted(before + lines)
