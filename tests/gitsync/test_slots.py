"""The sharing of workers and connections, under random work."""

import asyncio
import random

import pytest

from arcdock.gitsync.sync.use_cases.slots import SPARE_SLOTS, Slots


@pytest.mark.parametrize("seed", range(5))
async def test_all_work_ends_within_the_bounds_whatever_is_cancelled(seed):
    chance, slots, running = random.Random(seed), Slots(3), []

    async def work(rdi, weight, steps):
        async with slots.hold(rdi, weight):
            running.append(weight)
            try:
                assert len(running) <= 3 + SPARE_SLOTS
                assert sum(weight > 1 for weight in running) <= 1
                for _ in range(steps):
                    await asyncio.sleep(0)
            finally:
                running.remove(weight)

    tasks = []
    for _ in range(200):
        job = work(
            chance.choice("abcdefghij"), chance.choice([1, 1, 1, 2, 9]), chance.randrange(30)
        )
        tasks.append(asyncio.ensure_future(job))
        await asyncio.sleep(0)
        if chance.random() < 0.2:
            chance.choice(tasks).cancel()
    _, unfinished = await asyncio.wait(tasks, timeout=20)
    assert not unfinished
    assert not any(task.exception() for task in tasks if not task.cancelled())
