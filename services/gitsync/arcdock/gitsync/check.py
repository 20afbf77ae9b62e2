"""Converts crates with no server, in the workers and under the limits of a real sync."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing

from arcdock.gitsync.settings import ConversionSettings, cores
from arcdock.gitsync.use_cases.check import Verdict, try_converting
from arcdock.sandbox.pool import WorkerPool


def worker_pool(settings: ConversionSettings) -> WorkerPool:
    return WorkerPool(
        ("-m", "arcdock.gitsync.worker"),
        seconds=settings.conversion_seconds,
        memory_mb=settings.conversion_memory_mb,
    )


@asynccontextmanager
async def checking() -> AsyncIterator[Callable[[bytes], Awaitable[Verdict]]]:
    """Gives a function that tries a valid crate. Calls beyond one a core wait their turn."""
    turns = asyncio.Semaphore(cores())
    with closing(worker_pool(ConversionSettings.load())) as pool:

        async def check(crate: bytes) -> Verdict:
            async with turns:
                return await try_converting(pool, crate)

        yield check
