"""Scheduling, reporting and pausing, on fakes."""

import asyncio

import pytest

from arcdock.gitsync.errors import CredentialsError, OutageError, TransientError, UnclearError
from arcdock.gitsync.use_cases.backend import Backend
from arcdock.gitsync.use_cases.publish import Publisher
from arcdock.gitsync.use_cases.sync import Syncer
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.syncs import LARGE_CRATE
from tests.gitsync.fakes import FakeConverter, FakeGit, FakeStore
from tests.gitsync.samples import job


class World:
    def __init__(self):
        self.now = 0
        self.store, self.converter, self.git = FakeStore(), FakeConverter(), FakeGit()
        self.backend = Backend(
            self.git.probe, connections=8, retry_seconds=1, clock=lambda: self.now
        )
        publisher = Publisher(self.git, self.git.open)
        self.syncer = Syncer(self.store, self.converter, publisher, self.backend, workers=1)

    def sync(self, owed):
        self.store.owed[owed.arc_id] = owed
        large = len(owed.crate) > LARGE_CRATE
        return asyncio.ensure_future(self.syncer.sync(owed.arc_id, owed.rdi, large=large))

    async def sync_many(self, count):
        syncs = [self.sync(job(str(number))) for number in range(count)]
        return await asyncio.gather(*syncs, return_exceptions=True)


@pytest.fixture
async def world():
    return World()


async def test_repeated_messages_give_one_conversion_and_one_report(world):
    await asyncio.gather(*(world.sync(job()) for _ in range(3)))
    assert len(world.converter.started) == 1
    assert [(report.ticket, report.commit) for report in world.store.reports] == [(1, "c")]


async def test_a_crate_that_is_no_arc_fails_alone_and_gets_no_project(world):
    await asyncio.gather(world.sync(job("a", crate=b"bad")), world.sync(job("b")))
    assert {report.error for report in world.store.reports} == {"It is no ARC.", None}
    assert list(world.git.projects) == [job("b").arc_id]


async def test_a_sync_is_not_done_until_the_store_knows(world):
    world.store.fault = UnavailableError("Away.")
    with pytest.raises(UnavailableError):
        await world.sync(job())

    world.store.fault = None
    await world.sync(job())
    assert [report.commit for report in world.store.reports] == ["c"]


async def test_reports_share_calls(world):
    await world.sync_many(40)
    assert len(world.store.reports) == 40
    assert len(world.store.report_batches) < 20


async def test_a_large_arc_holds_up_no_small_one(world):
    large = world.sync(job("large", crate=b"slow" * LARGE_CRATE))
    await world.sync(job("small"))
    assert not large.done()
    world.converter.release.set()
    await large


async def test_one_rdis_backlog_holds_up_no_other(world):
    backlog = [world.sync(job(str(number), crate=b"slow")) for number in range(50)]
    while not world.converter.started:
        await asyncio.sleep(0)
    single = world.sync(job(rdi="other", crate=b"single"))
    for _ in range(20):
        await asyncio.sleep(0)

    world.converter.release.set()
    await asyncio.gather(single, *backlog)
    assert world.converter.started.index(b"single") <= 2


async def test_an_outage_is_tried_once_a_pause_and_never_reported(world):
    world.git.fault = OutageError("Down.")
    pauses = []
    for _ in range(7):
        assert all(isinstance(error, TransientError) for error in await world.sync_many(10))
        assert not await world.backend.is_up()
        pauses.append(world.backend.pause)
        world.now += world.backend.pause

    assert pauses == [1, 2, 4, 8, 16, 30, 30]
    assert (world.git.calls, world.store.reports) == (7, [])
    world.git.fault = None
    assert await world.sync_many(10) == [None] * 10
    assert await world.backend.is_up()


@pytest.mark.parametrize(
    ("fault", "pause"), [(OutageError("Slow down.", 90), 90), (CredentialsError("No."), 4)]
)
async def test_the_pause_fits_the_cause(world, fault, pause):
    world.git.fault = fault
    await world.sync_many(1)
    assert world.backend.pause == pause


async def test_one_arcs_passing_fault_pauses_no_other(world):
    world.git.fault = TransientError("Locked.")
    await world.sync_many(1)
    assert not world.backend.pause


async def test_an_unclear_fault_pauses_only_if_it_comes_often(world):
    world.git.fault = UnclearError("HTTP 500.")
    for _ in range(10):
        await world.sync_many(1)
        assert not world.backend.pause
        world.now += 2

    world.git.calls = 0
    await world.sync_many(50)
    assert world.backend.pause
    assert world.git.calls <= 5


async def test_health_checks_do_not_hammer_and_notice_an_outage(world):
    assert all(await asyncio.gather(*(world.backend.is_up() for _ in range(20))))
    assert await world.backend.is_up()
    assert world.git.calls == 1

    world.git.fault = OutageError("Down.")
    world.now += 10
    assert not await world.backend.is_up()
    world.git.fault = None
    world.now += 1
    assert await world.backend.is_up()
