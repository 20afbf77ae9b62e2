"""Waits for what happens in the background."""

import asyncio
import time


def wait_until(condition, timeout=60, every=0.05):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} still gives {value!r} after {timeout} s"
        time.sleep(every)
    return value


async def eventually(condition, timeout=60, every=0.05):
    """Gives the first true value of `await condition()`."""
    async with asyncio.timeout(timeout):
        while not (value := await condition()):
            await asyncio.sleep(every)
    return value
