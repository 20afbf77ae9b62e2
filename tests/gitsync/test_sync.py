"""Scheduling, reporting and pausing, on fakes."""

import asyncio
import threading

import pytest

from arcdock.contracts.syncs import LARGE_CRATE, Lane
from arcdock.git.errors import CredentialsError, OutageError, TransientError, UnclearError
from arcdock.gitsync.sync.use_cases import sync
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.gitsync.sync.use_cases.sync import Syncer
from arcdock.kernel.errors import UnavailableError
from tests.gitsync.fakes import FakeConverter, FakeGit, FakeStore
from tests.gitsync.samples import job
from tests.support.waiting import eventually


class World:
    def __init__(self):
        self.now = 0
        self.store, self.converter, self.git = FakeStore(), FakeConverter(), FakeGit()
        self.backend = Backend(
            self.git.probe, connections=8, retry_seconds=1, clock=lambda: self.now
        )
        publisher = Publisher(self.git, self.git.open)
        self.syncer = Syncer(
            self.store, self.converter, publisher, self.backend, workers=1, retry_seconds=1
        )

    def sync(self, owed):
        self.store.owed[owed.arc_id] = owed
        lane = Lane.LARGE if len(owed.crate) > LARGE_CRATE else Lane.SMALL
        return asyncio.ensure_future(self.syncer.sync(owed.arc_id, owed.rdi, lane))

    def reasons(self):
        return {pause.rdi: pause.reason for pause in self.syncer.pauses()}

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


@pytest.mark.parametrize("is_overtaken", [False, True])
async def test_only_the_newest_job_describes_before_it_has_pushed(world, is_overtaken):
    owed = job(revision=2, crate=b"slow", project_id="7", changes="description")
    syncing = world.sync(owed)
    await eventually(lambda: asyncio.sleep(0, world.converter.started))
    if is_overtaken:
        world.store.owed[owed.arc_id] = job(revision=3)
    world.converter.release.set()
    await syncing
    assert world.git.described == ([] if is_overtaken else [owed.arc_id])


async def test_a_crate_that_is_no_arc_fails_alone_and_gets_no_project(world):
    await asyncio.gather(world.sync(job("a", crate=b"bad")), world.sync(job("b")))
    assert {report.error for report in world.store.reports} == {"It is no ARC.", None}
    assert list(world.git.projects) == [job("b").arc_id]


async def test_a_sync_is_not_done_until_the_store_knows(world):
    world.store.fault = UnavailableError("Away.")
    with pytest.raises(UnavailableError):
        await world.sync(job())
    assert world.reasons() == {"": "gitsync cannot use the store: Away."}

    world.store.fault = None
    await world.sync(job())
    assert world.reasons() == {}
    assert [report.commit for report in world.store.reports] == ["c"]


async def test_reports_share_calls(world):
    await world.sync_many(40)
    assert len(world.store.reports) == 40
    assert len(world.store.report_batches) < 20


async def test_a_large_arcs_report_waits_for_no_company(world, monkeypatch):
    monkeypatch.setattr(sync, "_GATHER_SECONDS", 3600)
    slow = world.sync(job("slow", crate=b"slow"))
    async with asyncio.timeout(30):
        await world.sync(job("large", crate=b"ab" * LARGE_CRATE))
    slow.cancel()
    assert [report.arc_id for report in world.store.reports] == [job("large").arc_id]


async def test_a_large_arc_holds_up_no_small_one(world):
    large = world.sync(job("large", crate=b"slow" * LARGE_CRATE))
    await world.sync(job("small"))
    assert not large.done()
    world.converter.release.set()
    await large


@pytest.mark.parametrize("size", [1, LARGE_CRATE])
async def test_one_rdis_slow_crates_hold_up_no_other_rdi(world, size):
    backlog = [world.sync(job(str(number), crate=b"slow" * size)) for number in range(50)]
    await eventually(lambda: asyncio.sleep(0, world.converter.started))
    others = [world.sync(job(str(number), rdi="other", crate=b"fast" * size)) for number in "123"]

    await asyncio.wait_for(asyncio.gather(*others), 10)
    assert not any(one.done() for one in backlog)
    world.converter.release.set()
    await asyncio.gather(*backlog)


async def test_a_slow_crate_holds_up_no_other_of_its_rdi(monkeypatch):
    monkeypatch.setattr(sync, "_SLOW_SECONDS", 0.01)
    world = World()
    slow = world.sync(job("slow", crate=b"slow"))
    await asyncio.wait_for(world.sync(job("fast")), 10)
    world.converter.release.set()
    await slow


async def test_repeated_messages_do_not_pile_up_behind_a_slow_sync(world):
    syncs = [world.sync(job(crate=b"slow")) for _ in range(9)]
    await eventually(lambda: asyncio.sleep(0, sum(one.done() for one in syncs) == 7))
    world.converter.release.set()
    await asyncio.gather(*syncs)


async def test_each_failed_attempt_is_reported_with_a_longer_wait(world):
    world.git.broken[job().arc_id] = TransientError("Locked.")
    waits = [await world.sync(job(attempts=attempts)) for attempts in (0, 1, 2, 9)]
    assert waits == [retry.seconds for retry in world.store.retries] == [0.5, 1, 2, 15]
    assert {retry.error for retry in world.store.retries} == {"Locked."}


async def test_an_unexpected_error_is_reported_without_its_text(world):
    assert await world.sync(job(crate=b"bug"))
    [retry] = world.store.retries
    assert "unexpected" in retry.error
    assert "/a/path" not in retry.error


async def test_an_outage_is_tried_once_a_pause_and_fails_nothing(world):
    world.git.fault = OutageError("Down.")
    pauses = []
    for _ in range(7):
        assert min(await world.sync_many(10)) > world.backend.pause()
        assert world.reasons() == {"": "Down."}
        assert not await world.backend.is_up()
        pauses.append(world.backend.pause())
        world.now += world.backend.pause()

    assert pauses == [1, 2, 4, 8, 16, 30, 30]
    assert (world.git.calls, world.store.reports) == (7, [])
    world.git.fault = None
    assert await world.sync_many(10) == [None] * 10
    assert world.reasons() == {}
    assert await world.backend.is_up()


@pytest.mark.parametrize(
    ("fault", "pause"), [(OutageError("Slow down.", 90), 90), (CredentialsError("No."), 4)]
)
async def test_the_pause_fits_the_cause(world, fault, pause):
    world.git.fault = fault
    await world.sync_many(1)
    assert world.backend.pause() == pause


async def test_one_arcs_transient_fault_pauses_no_other(world):
    world.git.fault = TransientError("Locked.")
    await world.sync_many(1)
    assert not world.backend.pause()


async def test_an_unclear_fault_pauses_all_if_the_probe_fails_too(world):
    world.git.fault = UnclearError("HTTP 500.")
    await world.sync_many(50)
    assert (world.backend.pause("any"), world.git.calls) == (1, 2)


async def test_repositories_that_keep_failing_pause_nothing(world):
    world.git.broken = {job(str(n)).arc_id: UnclearError("HTTP 403.") for n in range(10)}
    for attempts in range(9):
        await asyncio.gather(*(world.sync(job(str(n), attempts=attempts)) for n in range(10)))
    assert (world.backend.pause("edal"), world.reasons()) == (0, {})
    assert await world.sync(job("sound")) is None


async def test_an_rdi_whose_repositories_all_fail_pauses_alone(world):
    world.git.broken = {job(str(n)).arc_id: UnclearError("HTTP 403.") for n in range(100)}
    await world.sync_many(100)
    assert world.git.calls < 40
    assert await world.sync(job(rdi="other")) is None
    assert world.reasons() == {"edal": "HTTP 403."}


async def test_a_repository_that_hangs_says_so_and_holds_up_no_other(world):
    backend = Backend(world.git.probe, connections=1, retry_seconds=0.01, clock=lambda: world.now)
    started, release = threading.Event(), threading.Event()
    hanging = asyncio.ensure_future(backend.run("a", lambda: started.set() or release.wait(20)))
    await asyncio.to_thread(started.wait)
    world.now += 6
    assert [one.reason for one in backend.pauses()] == ["The git backend has not answered for 6 s."]

    assert await backend.run("b", lambda: "done") == "done"
    assert not hanging.done()
    release.set()
    await hanging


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
