import asyncio
from datetime import timedelta

import pytest

from arcdock.harvest.jobs.use_cases import Job, Scheduler
from arcdock.kernel.errors import UnavailableError
from tests.support.fakes import FakeClock, FakeDocuments


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def replicas(clock):
    turns = FakeDocuments()
    return [Scheduler(turns, clock, lease=timedelta(seconds=30)) for _ in range(2)]


def hourly(run):
    return Job("job", lambda last: last + timedelta(hours=1), run)


async def test_replicas_run_a_job_once_a_turn(clock, replicas):
    runs = []

    async def run():
        runs.append(clock.now.hour)
        await asyncio.sleep(0)

    for _ in range(5):
        await asyncio.gather(*(replica.take_turn(hourly(run)) for replica in replicas))
        clock.advance(minutes=31)
    assert runs == [0, 1, 2]


@pytest.mark.parametrize("fate", [asyncio.CancelledError, OSError])
async def test_a_turn_that_did_not_end_is_taken_again_after_its_lease(clock, replicas, fate):
    runs = []

    async def run():
        runs.append(len(runs))
        if len(runs) == 1:
            raise fate

    await asyncio.gather(replicas[0].take_turn(hourly(run)), return_exceptions=True)
    await replicas[1].take_turn(hourly(run))
    assert runs == [0]
    clock.advance(seconds=31)
    await replicas[1].take_turn(hourly(run))
    assert runs == [0, 1]


@pytest.mark.parametrize(("failures", "ends"), [(2, True), (10**6, False)])
async def test_a_job_outlives_failed_renewals_while_its_lease_lasts(clock, failures, ends):
    turns, ended = FakeDocuments(), []
    change, renewed = turns.change, asyncio.Event()

    async def failing(*arguments):
        nonlocal failures
        if (failures := failures - 1) >= 0:
            raise UnavailableError("Down")
        renewed.set()
        return await change(*arguments)

    async def run():
        turns.change = failing
        await renewed.wait()
        ended.append(True)

    await Scheduler(turns, clock, lease=timedelta(seconds=0.6)).take_turn(hourly(run))
    assert bool(ended) == bool(turns.documents["job"].last_run) == ends
