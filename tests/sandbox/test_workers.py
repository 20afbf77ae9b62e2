"""The worker pool, with real processes."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from arcdock.convert.result import ConversionError
from arcdock.gitsync.check import checking
from arcdock.gitsync.errors import TransientError
from arcdock.sandbox.pool import WorkerPool
from tests.gitsync.samples import WORKBOOK, crate, encoded
from tests.support.waiting import wait_until

UNRULY = str(Path(__file__).with_name("unruly_worker.py"))


@pytest.fixture
async def pool(monkeypatch):
    monkeypatch.setenv("ARCDOCK_GITLAB_TOKEN", "secret")
    with closing(WorkerPool([UNRULY], seconds=0.5, memory_mb=300)) as started:
        yield started


async def worker_of(pool):
    return psutil.Process(int((await pool.convert(b"")).title))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


async def test_a_worker_is_used_again_yields_the_cpu_and_has_no_token(pool):
    worker = await worker_of(pool)
    assert await worker_of(pool) == worker
    assert worker.nice() == min(os.nice(0) + 10, 19)
    assert "ARCDOCK" not in (await pool.convert(b"")).description


@pytest.mark.parametrize(
    ("unruly", "reason"),
    [
        (b"refuse", "It is no ARC"),
        (b"spin", "more than 0.5 s of CPU time"),
        (b"allocate 400", "more than 300 MiB"),
        (b"signal SIGSEGV", "crashes"),
    ],
)
async def test_a_runaway_fails_alone(pool, unruly, reason):
    failed, other = await asyncio.gather(
        pool.convert(unruly), pool.convert(b"sleep 0.1"), return_exceptions=True
    )
    assert isinstance(failed, ConversionError)
    assert reason in str(failed)
    assert other.title
    assert await worker_of(pool)


async def test_waiting_is_not_running_away(pool):
    assert await pool.convert(b"sleep 0.6")


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGSTOP"])
async def test_a_worker_stopped_again_and_again_fails_nothing_for_good(pool, name):
    with pytest.raises(TransientError):
        await pool.convert(f"signal {name}".encode())


@pytest.mark.parametrize("harm", [psutil.Process.kill, psutil.Process.suspend])
async def test_a_harmed_worker_or_fork_server_is_replaced(pool, harm):
    worker = await worker_of(pool)
    harm(worker)
    second = await worker_of(pool)
    assert second != worker

    for process in (second.parent(), second):
        process.kill()
        wait_until(lambda process=process: is_gone(process))
    assert await worker_of(pool) != second


async def test_a_worker_that_has_grown_gives_its_memory_back(pool):
    grown = int((await pool.convert(b"allocate 170")).title)
    assert (await worker_of(pool)).pid != grown


def test_busy_workers_die_with_their_parent():
    program = (
        "import asyncio; from arcdock.sandbox.pool import WorkerPool;"
        f"asyncio.run(WorkerPool([{UNRULY!r}], seconds=60, memory_mb=300).convert(b'sleep 60'))"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        family = psutil.Process(parent.pid).children
        wait_until(lambda: len(family(recursive=True)) == 2)
        descendants = family(recursive=True)
        parent.kill()
    wait_until(lambda: all(map(is_gone, descendants)), timeout=20)


async def test_crates_are_checked_with_no_server():
    async with checking() as check:
        good, bad = await asyncio.gather(check(encoded(crate("a"))), check(b"{}"))
    assert not good.problems
    assert WORKBOOK in good.files
    assert "@graph" in bad.problems[0].msg
