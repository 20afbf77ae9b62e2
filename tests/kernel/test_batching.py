import asyncio

import pytest

from arcdock.kernel.batching import Batcher, chunks


def recording(batches):
    async def flush(items):
        batches.append(items)
        await asyncio.sleep(0)
        return [ValueError(item) if item < 0 else item * 2 for item in items]

    return flush


async def test_waiting_items_share_a_flush_and_keep_their_own_results():
    batches = []
    batcher = Batcher(recording(batches), max_items=3)
    results = await asyncio.gather(*map(batcher.submit, [1, -2, 3, 4]), return_exceptions=True)
    assert batches == [[1, -2, 3], [4]]
    assert [results[0], type(results[1]), *results[2:]] == [2, ValueError, 6, 8]


async def test_a_large_item_goes_alone_and_a_cancelled_one_not_at_all():
    batches = []
    batcher = Batcher(recording(batches), max_bytes=100)
    futures = [batcher.submit(1, 10), batcher.submit(2, 100), batcher.submit(3, 10)]
    batcher.submit(4).cancel()
    await asyncio.gather(*futures)
    assert sorted(batches) == [[1, 3], [2]]


async def test_a_failed_flush_fails_its_items_and_no_later_ones():
    outcomes = iter([OSError("down"), None])

    async def flush(items):
        if error := next(outcomes):
            raise error
        return items

    batcher = Batcher(flush)
    with pytest.raises(OSError, match="down"):
        await batcher.submit(1)
    assert await batcher.submit(2) == 2


async def test_callers_that_came_together_wait_for_one_another():
    batches = []
    batcher = Batcher(recording(batches), linger=60)
    assert await batcher.submit(0) == 0

    async def caller(number):
        await batcher.submit(number)
        for _ in range(5 * number):
            await asyncio.sleep(0)
        await batcher.submit(number)

    await asyncio.gather(*map(caller, [1, 2, 3]))
    assert batches == [[0], [1, 2, 3], [1, 2, 3]]


async def test_a_caller_that_is_left_alone_does_not_wait_for_ever():
    batcher = Batcher(recording([]), linger=0.001)
    await asyncio.gather(*map(batcher.submit, [1, 2, 3]))
    assert await batcher.submit(4) == 8


def test_chunks_keep_both_bounds_and_the_order():
    cut = chunks([1, 1, 1, 1, 9, 20, 2], int, max_items=3, max_bytes=10)
    assert list(cut) == [[1, 1, 1], [1, 9], [20], [2]]
