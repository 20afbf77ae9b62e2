"""Parsing that cannot stall or exhaust a pull."""

import asyncio
import pickle
from collections.abc import Callable
from typing import cast

from arcdock.sandbox.pool import WorkerLostError, WorkerPool
from arcdock.sources.records import SourceError

# For each 4 MiB, as a list may hold thousands of records.
_CPU_SECONDS = 60


class Sandbox:
    def __init__(self, workers: int = 1) -> None:
        self._pool = WorkerPool[bytes, bytes](
            ("-m", "arcdock.sources.pull.worker"),
            bytes,
            error=SourceError,
            activity="Reading it",
            memory_mb=1024,
        )
        self._workers = asyncio.Semaphore(workers)
        self.close = self._pool.close

    async def run[R](self, call: Callable[[], R], size: int = 0) -> R:
        seconds = _CPU_SECONDS * max(1, size / (4 << 20))
        try:
            async with self._workers:
                answer = await self._pool.run(pickle.dumps(call), seconds=seconds)
        except WorkerLostError:
            raise SourceError("The process that was reading it died") from None
        return cast(R, pickle.loads(answer))
