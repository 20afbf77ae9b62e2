"""The same jobs through each interface, in a public RDI of 100 ARCs and in a full one."""

from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
from playwright.async_api import Error as PageError

from benchmarks.interfaces import interfaces_of
from benchmarks.results import Result
from benchmarks.scenarios.described import fill_public_rdi
from benchmarks.scenarios.feature_jobs import Job, Work
from benchmarks.scenarios.scale import until_answered
from benchmarks.servers import BenchmarkError
from benchmarks.session import Session

FEATURES = "features"


async def features(session: Session, size: int | None = None) -> AsyncIterator[Result]:
    size = size or session.plan.rdi_size
    arcs = await fill_public_rdi(session, size)
    await until_answered(session, FEATURES, "indexing", "/v3/arcs?q=boden")
    with TemporaryDirectory(prefix="bench-") as folder:
        async with interfaces_of(session) as asked:
            for job in Work(session, asked, arcs, Path(folder, "backup.zip")).jobs():
                for interface in job.ways:
                    result = await _timed(session, job, interface)
                    result.figures["rdi_size"] = size
                    yield result


async def _timed(session: Session, job: Job, interface: str) -> Result:
    """The median of the job's tries, or the first that went wrong."""
    tries = []
    for _ in range(job.tries):
        tries.append(result := session.result(FEATURES, f"{job.name}: {interface}"))
        try:
            arguments = await job.prepare() if job.prepare else ()
            async with session.metered(result):
                seen = await job.ways[interface](*arguments)
        except (BenchmarkError, grpc.aio.AioRpcError, PageError) as error:
            result.faults.append(" ".join(str(error).split())[:300])
            return result
        if not job.is_right(seen):
            result.faults.append(f"a wrong result: {seen!r:.300}")
            return result
    return sorted(tries, key=lambda one: one.seconds)[len(tries) // 2]
