"""Who is blamed when gitsync is killed, on fakes."""

import asyncio
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from arcdock.convert.result import ConversionError
from arcdock.gitsync.sync.use_cases.quarantine import Quarantine
from tests.gitsync.fakes import FakeConverter, FakeStore
from tests.gitsync.samples import job
from tests.support.waiting import eventually

EARLIER, LATER = datetime(2000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


class HungryConverter(FakeConverter):
    """A crate that ends in b"hungry" passes any lowered limit."""

    async def convert(self, crate, rdi="", unpacked_size=0, memory_mb=0, corrections=()):
        if memory_mb and crate.endswith(b"hungry"):
            raise ConversionError("It needs more.")
        return await super().convert(crate)


class Process:
    def __init__(self, retry_seconds=60):
        self.store, self.converter = FakeStore(), HungryConverter()
        self.quarantine = Quarantine(self.converter, self.store, retry_seconds)

    def start(self, owed):
        return asyncio.ensure_future(self.quarantine.convert(owed))

    async def reaches(self, crate):
        await eventually(lambda: asyncio.sleep(0, crate in self.converter.started), 5, 0.001)


def waiting(crate, since=EARLIER):
    return job(crate.decode(), crate=crate, owed_since=since)


async def after_a_kill_during(owed):
    """The job as the next process reads it."""
    process = Process()
    converting = process.start(owed)
    await process.reaches(owed.crate)
    recorded = [retry.lone_tries for retry in process.store.retries]
    converting.cancel()
    return replace(owed, lone_tries=recorded[-1]) if recorded else owed


async def test_a_hungry_crate_fails_for_good_after_three_kills():
    owed = waiting(b"slow and hungry")
    for _ in range(3):
        owed = await after_a_kill_during(owed)
    with pytest.raises(ConversionError, match="killed 3 times"):
        await Process().start(owed)


@pytest.mark.parametrize("owed", [waiting(b"slow"), waiting(b"slow and hungry", LATER)])
async def test_a_modest_or_a_new_crate_is_never_blamed_and_costs_no_write(owed):
    assert await after_a_kill_during(owed) == owed


async def test_a_conversion_that_ends_clears_the_count():
    process = Process()
    assert await process.start(replace(waiting(b"hungry"), lone_tries=2))
    assert [retry.lone_tries for retry in process.store.retries] == [3, 0]


async def test_a_crate_that_is_no_arc_keeps_its_own_reason():
    with pytest.raises(ConversionError, match="It is no ARC"):
        await Process().start(waiting(b"bad"))


async def test_only_modest_crates_convert_beside_one_that_may_be_blamed():
    process = Process()
    held = [process.start(waiting(b"slow", LATER)), process.start(waiting(b"old and hungry"))]
    held.append(process.start(waiting(b"new and hungry", LATER)))
    await process.start(waiting(b"modest", LATER))
    assert (process.converter.started, process.store.retries) == ([b"slow", b"modest"], [])

    process.converter.release.set()
    await asyncio.gather(*held)
    assert [retry.lone_tries for retry in process.store.retries] == [1, 0, 1, 0]


async def test_a_long_conversion_keeps_other_replicas_away():
    process = Process(retry_seconds=0.001)
    converting = process.start(waiting(b"slow and hungry"))
    await eventually(lambda: asyncio.sleep(0, len(process.store.retries) > 2), 5)
    assert all(retry.lone_tries == 1 and retry.seconds for retry in process.store.retries)
    converting.cancel()
