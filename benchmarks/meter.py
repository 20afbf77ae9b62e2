"""Wall time, CPU time by process and peak memory of a server while it works."""

import asyncio
import gc
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress

import psutil

from benchmarks.results import LOAD_GENERATOR, Result

_PARTS = re.compile(r"\b(couchdb|rabbitmq|nats|envoy|ingest|harvest|gitsync|uvicorn|celery)\b")
# Reading PSS walks the page tables, which takes CPU from the server.
_SAMPLE_SECONDS = 2


def _parts(pid: int | None) -> Iterator[tuple[str, psutil.Process]]:
    """A server's processes with their names. A helper, such as git, goes by its parent's."""
    if pid is None:
        return
    root = psutil.Process(pid)
    yield "supervisor", root
    names: dict[int, str | None] = {}
    for process in root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            own = _PARTS.search(" ".join(process.cmdline()))
            name = names[process.pid] = names.get(process.ppid()) or (own[1] if own else None)
            yield name or "supervisor", process


def _cpu_seconds(pid: int | None) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for name, process in _parts(pid):
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            totals[name] += used.user + used.system + used.children_user + used.children_system
    return totals


def _memory_mb(pid: int) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for name, process in _parts(pid):
        with suppress(psutil.NoSuchProcess):
            totals[name] += process.memory_full_info().pss / 1e6
    return dict(totals)


def _machine_cpu_seconds() -> float:
    used = psutil.cpu_times()
    return used.user + used.nice + used.system + used.steal


@asynccontextmanager
async def metered(
    result: Result, pid: int | None, sample_seconds: float = _SAMPLE_SECONDS
) -> AsyncIterator[None]:
    """Fills in the result's time, CPU and memory. With no pid, only the load generator is seen."""
    samples: list[dict[str, float]] = []

    async def sample_memory() -> None:
        while pid:
            await asyncio.sleep(sample_seconds)
            samples.append(await asyncio.to_thread(_memory_mb, pid))

    sampler = asyncio.create_task(sample_memory())
    before = _cpu_seconds(pid)
    machine = _machine_cpu_seconds()
    gc.disable()  # Our own pauses would count as the server's latency.
    own, start = time.process_time(), time.perf_counter()
    try:
        yield
    finally:
        result.seconds = time.perf_counter() - start
        own = time.process_time() - own
        machine = _machine_cpu_seconds() - machine
        gc.enable()
        sampler.cancel()
    used = {name: total - before.get(name, 0) for name, total in _cpu_seconds(pid).items()}
    result.cpu_seconds |= {**used, LOAD_GENERATOR: own}
    if pid:
        result.memory_mb = max([*samples, _memory_mb(pid)], key=lambda parts: sum(parts.values()))
        result.foreign_cores = max(0, machine - sum(result.cpu_seconds.values())) / result.seconds
