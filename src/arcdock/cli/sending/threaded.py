"""Runs an async generator in a thread, so that its requests go on while the consumer blocks."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, suppress
from queue import SimpleQueue

_AHEAD = 4


def iterate_in_thread[T](source: AsyncGenerator[T]) -> Generator[T]:
    """Yields the source's items and raises its errors. Closing it cancels and awaits the source."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    waiting: SimpleQueue[tuple[T] | Exception | None] = SimpleQueue()
    room = asyncio.Semaphore(_AHEAD)

    async def pump() -> None:
        try:
            async with aclosing(source):
                async for item in source:
                    await room.acquire()
                    waiting.put((item,))
            waiting.put(None)
        except Exception as error:
            waiting.put(error)
        await asyncio.Future()  # The loop must live until the last item is taken.

    def run() -> None:
        with runner, suppress(asyncio.CancelledError):
            loop.run_until_complete(pumping)

    pumping = loop.create_task(pump())
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while step := waiting.get():
            if isinstance(step, Exception):
                raise step
            loop.call_soon_threadsafe(room.release)
            yield step[0]
    finally:
        loop.call_soon_threadsafe(pumping.cancel)
        thread.join()
