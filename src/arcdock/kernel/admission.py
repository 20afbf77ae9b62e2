"""Bounds what uploads may hold, and shares it fairly between clients."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

from arcdock.kernel.errors import UnavailableError

type ClientId = str | None


def _overloaded() -> UnavailableError:
    return UnavailableError("The server is busy. Try again shortly.")


class Quota:
    """A limit that refuses at once.

    A client may hold no more than stays free, so none takes all.
    """

    def __init__(self, total: int) -> None:
        self._free = total
        self._held: Counter[ClientId] = Counter()

    @contextmanager
    def hold(self, client: ClientId, amount: int = 1) -> Iterator[None]:
        if self._held[client] + amount > self._free - amount:
            raise _overloaded()
        self._free -= amount
        self._held[client] += amount
        try:
            yield
        finally:
            self._free += amount
            self._held[client] -= amount
            if not self._held[client]:
                del self._held[client]


class FairSemaphore:
    """Lets work through while its sizes fit a budget. Waiting clients take turns."""

    def __init__(self, budget: int, *, patience: float) -> None:
        self._budget = self._free = budget
        self._patience = patience
        self._front = asyncio.Lock()
        self._released = asyncio.Event()
        self._lines: WeakValueDictionary[ClientId, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, client: ClientId, size: int) -> AsyncIterator[None]:
        size = min(size, self._budget)
        line = self._lines.setdefault(client, asyncio.Lock())
        try:
            async with asyncio.timeout(self._patience), line, self._front:
                while self._free < size:
                    self._released.clear()
                    await self._released.wait()
                self._free -= size
        except TimeoutError:
            raise _overloaded() from None
        try:
            yield
        finally:
            self._free += size
            self._released.set()
