"""Group commit: callers that are waiting share one round trip."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from typing import Any

type Flush[I, R] = Callable[[list[I]], Awaitable[Sequence[R | Exception]]]


class Batcher[I, R]:
    """Sends whatever has gathered as soon as a flush may start, so a lone item never waits.

    `flush` gives one result or exception for each item. An item of `max_bytes` or more goes alone
    and at once, so that it holds up no other.

    With `linger`, a batch waits up to that long to fill, judging by how many callers were lately
    waiting at once. Otherwise the first callers to return would each get a flush of their own.
    """

    def __init__(
        self,
        flush: Flush[I, R],
        *,
        max_items: int = 250,
        max_bytes: int = 4 << 20,
        parallel: int = 1,
        linger: float = 0,
    ) -> None:
        self._flush = flush
        self._max_items = max_items
        self._max_bytes = max_bytes
        self._parallel = self._free_lanes = parallel
        self._linger = linger
        self._in_flight = 0
        self._crowd = 0
        self._gathering = asyncio.Lock()
        self._gathered = asyncio.Event()
        self._waiting: deque[tuple[I, int, asyncio.Future[R]]] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, item: I, size: int = 0, *, alone: bool = False) -> asyncio.Future[R]:
        future: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        if alone or size >= self._max_bytes:
            self._start(self._send([(item, size, future)]), contextvars.copy_context())
            return future
        self._waiting.append((item, size, future))
        self._crowd = max(self._crowd, len(self._waiting) + self._in_flight)
        if self._has_company():
            self._gathered.set()
        if self._free_lanes:
            self._free_lanes -= 1
            # Shared work belongs to no caller's log lines or trace.
            self._start(self._drain(), contextvars.Context())
        return future

    def _start(self, work: Coroutine[Any, Any, None], context: contextvars.Context) -> None:
        task = asyncio.create_task(work, context=context)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _drain(self) -> None:
        try:
            while self._waiting:
                async with self._gathering:
                    if self._linger and self._waiting and not self._has_company():
                        await self._gather()
                    batch = self._take()
                if batch:
                    self._in_flight += len(batch)
                    await self._send(batch)
                    self._in_flight -= len(batch)
        finally:
            self._free_lanes += 1

    def _has_company(self) -> bool:
        return len(self._waiting) * self._parallel >= self._crowd

    async def _gather(self) -> None:
        self._gathered.clear()
        timer = asyncio.get_running_loop().call_later(self._linger, self._gathered.set)
        await self._gathered.wait()
        timer.cancel()
        if not self._has_company():  # There are fewer callers now, so expect fewer.
            self._crowd = len(self._waiting) + self._in_flight

    def _take(self) -> list[tuple[I, int, asyncio.Future[R]]]:
        batch: list[tuple[I, int, asyncio.Future[R]]] = []
        size = 0
        while self._waiting and len(batch) < self._max_items and size < self._max_bytes:
            entry = self._waiting.popleft()
            if not entry[2].cancelled():
                batch.append(entry)
                size += entry[1]
        return batch

    async def _send(self, batch: list[tuple[I, int, asyncio.Future[R]]]) -> None:
        results: Sequence[R | Exception]
        try:
            results = await self._flush([item for item, _, _ in batch])
        except Exception as error:
            results = [error] * len(batch)
        for (_, _, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)


def chunks[I](
    items: Iterable[I], size_of: Callable[[I], int], *, max_items: int, max_bytes: int
) -> Iterator[list[I]]:
    """Cuts items into lists within both bounds. An item past `max_bytes` gets a list of its own."""
    chunk: list[I] = []
    size = 0
    for item in items:
        if chunk and (len(chunk) == max_items or size + size_of(item) > max_bytes):
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += size_of(item)
    if chunk:
        yield chunk
