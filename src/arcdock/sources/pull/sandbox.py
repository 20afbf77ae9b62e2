"""Runs parsers in worker processes with limits on time and memory, so no record can stall
a pull."""

import asyncio
import pickle
from collections.abc import Callable
from typing import cast

from arcdock.sandbox.pool import Program, WorkerLostError, WorkerPool
from arcdock.sources.records import SourceError

_READING = Program[bytes, bytes](
    "arcdock.sources.pull.worker", bytes, SourceError, "Reading it", 4 << 20
)


class Sandbox:
    def __init__(self, workers: int = 1) -> None:
        self._pool = WorkerPool(_READING, seconds=60, memory_mb=1024)
        self._workers = asyncio.Semaphore(workers)
        self.close = self._pool.close

    async def run[R](self, call: Callable[[], R], size: int = 0) -> R:
        try:
            async with self._workers:
                answer = await self._pool.run(pickle.dumps(call), size)
        except WorkerLostError:
            raise SourceError("The process that was reading it died") from None
        return cast(R, pickle.loads(answer))
