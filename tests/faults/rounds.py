"""The pace of the clients, and the means to pause and to stop them between two rounds."""

import asyncio
import contextlib
import itertools
from random import Random


class Rounds:
    def __init__(self, seed):
        self._seed = seed
        self._stopping = asyncio.Event()
        # Each client holds its lock during a round.
        self._locks = []

    async def of(self, client, pause):
        """Gives each round's number and the client's own dice, `pause` seconds apart on average."""
        random = Random(f"{self._seed}:{client}")
        self._locks.append(lock := asyncio.Lock())
        for number in itertools.count():
            async with lock:
                yield number, random
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), random.uniform(0, 2 * pause))
            if self._stopping.is_set():
                return

    @contextlib.asynccontextmanager
    async def paused(self):
        async with contextlib.AsyncExitStack() as held:
            await asyncio.gather(*map(held.enter_async_context, self._locks))
            yield

    def stop(self):
        self._stopping.set()
