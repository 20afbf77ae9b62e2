"""Keeps public requests from delaying uploads, which run in the same process."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic

from arcdock.ingest.public.model.site import CrowdedError

_MOST_WAITING = 32
# While ARCs are written, each turn is followed by a rest that is this many times as long.
_REST_FACTOR = 9
_LONGEST_REST_SECONDS = 2


class Throttle:
    """One request at a time. While the store is busy, all together get a tenth of the time."""

    def __init__(self, writes: Callable[[], object]) -> None:
        """`writes` gives another value after each write to an ARC."""
        self._writes = writes
        self._turn = asyncio.Lock()
        self._waiting = 0
        self._seen: object = None
        self._saw_writes = False
        self._rest_until = 0.0

    @asynccontextmanager
    async def turn(self, *, is_admitted: bool = False) -> AsyncIterator[None]:
        """With `is_admitted`, for the further pieces of a reply, the turn is never refused."""
        if self._waiting >= _MOST_WAITING and not is_admitted:
            raise CrowdedError
        self._waiting += 1
        try:
            async with self._turn:
                if (rest := self._rest_until - monotonic()) > 0:
                    await asyncio.sleep(rest)
                began = monotonic()
                try:
                    yield
                finally:
                    self._plan_rest(began)
        finally:
            self._waiting -= 1

    def _plan_rest(self, began: float) -> None:
        """Rests if two turns in a row saw new writes. The first after a lull may see old ones."""
        now, seen = monotonic(), self._writes()
        sees_writes = seen != self._seen
        if sees_writes and self._saw_writes:
            self._rest_until = now + min(_REST_FACTOR * (now - began), _LONGEST_REST_SECONDS)
        self._seen, self._saw_writes = seen, sees_writes
