"""The worker pool, with real processes."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from arcdock.sandbox.pool import Program, WorkerLostError, WorkerPool
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def unruly_worker_can_be_imported(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))


def unruly_pool():
    program = Program("unruly_worker", tuple[int, str], LookupError, "Obeying", 1)
    return WorkerPool(program, seconds=0.5, memory_mb=300)


def run(pool, task, **limits):
    return pool.run(task, size=0 if task in ("spin", "sleep 0.6") else 59, **limits)


@pytest.fixture
async def pool(monkeypatch):
    monkeypatch.setenv("ARCDOCK_GITLAB_TOKEN", "secret")
    with closing(unruly_pool()) as started:
        yield started


async def worker_of(pool):
    return psutil.Process((await run(pool, ""))[0])


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


async def test_a_worker_is_used_again_yields_the_cpu_and_has_no_token(pool):
    worker = await worker_of(pool)
    assert await worker_of(pool) == worker
    assert worker.nice() == min(os.nice(0) + 10, 19)
    assert "ARCDOCK" not in (await run(pool, ""))[1]


@pytest.mark.parametrize(
    ("unruly", "reason"),
    [
        ("refuse", "It is not there"),
        ("spin", "Obeying takes more than 0.5 s of CPU time"),
        ("allocate 400", "more than 300 MiB"),
        ("outgrow", "needs more memory than the system gives"),
        ("signal SIGSEGV", "crashes"),
    ],
)
async def test_a_runaway_fails_alone(pool, unruly, reason):
    failed, other = await asyncio.gather(
        run(pool, unruly), run(pool, "sleep 0.1"), return_exceptions=True
    )
    assert isinstance(failed, LookupError)
    assert reason in str(failed)
    assert isinstance(other, tuple)
    assert await worker_of(pool)


async def test_a_lower_limit_holds_for_one_task(pool):
    with pytest.raises(LookupError, match="more than 20 MiB"):
        await run(pool, "allocate 40", memory_mb=20)
    worker = await run(pool, "allocate 5", memory_mb=20)
    assert await run(pool, "allocate 40") == worker


async def test_waiting_is_not_running_away(pool):
    assert await run(pool, "sleep 0.6")


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGSTOP"])
async def test_a_worker_stopped_again_and_again_fails_nothing_for_good(pool, name):
    with pytest.raises(WorkerLostError):
        await run(pool, f"signal {name}")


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
    grown, _ = await run(pool, "allocate 170")
    assert (await worker_of(pool)).pid != grown


def test_busy_workers_die_with_their_parent():
    program = (
        "import asyncio; from arcdock.sandbox.pool import Program, WorkerPool;"
        "pool = WorkerPool(Program('unruly_worker', tuple, LookupError, '', 1), 60, 300);"
        "asyncio.run(pool.run('sleep 60'))"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        family = psutil.Process(parent.pid).children
        wait_until(lambda: len(family(recursive=True)) == 2)
        descendants = family(recursive=True)
        parent.kill()
    wait_until(lambda: all(map(is_gone, descendants)), timeout=20)
