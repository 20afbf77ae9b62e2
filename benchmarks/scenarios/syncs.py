"""Work with the sync on."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from functools import partial

from benchmarks.crates import HUGE_SCALE
from benchmarks.repositories import Repositories
from benchmarks.results import LOAD_GENERATOR, Result
from benchmarks.routes import Uploads
from benchmarks.servers import BenchmarkError
from benchmarks.session import CONNECTIONS, Arcs, Session
from benchmarks.sources import Generated, Source
from benchmarks.wire import call, drive

STOCK = "stock arctrl"


async def warm_up(session: Session) -> None:
    """Enough ARCs for each worker to have loaded all that it needs."""
    if session.server.data:
        result = await _new_into_git(session, Generated("small"), 24)
        if result.faults:
            raise BenchmarkError(f"The warm-up failed: {'; '.join(result.faults)}")


async def idle(session: Session) -> AsyncIterator[Result]:
    if not session.server.pid:
        raise BenchmarkError("This scenario needs the server's process: give --pid.")
    result = session.result("idle", "after warm-up")
    await call(session.server.url, "GET", "/v3/arcs?q=version")  # Ends the warm-up's indexing.
    await asyncio.sleep(session.plan.idle_seconds / 4)
    async with session.metered(result):
        await asyncio.sleep(session.plan.idle_seconds)
    del result.cpu_seconds[LOAD_GENERATOR]
    result.figures["percent_of_core"] = 100 * sum(result.cpu_seconds.values()) / result.seconds
    yield result


async def git(session: Session) -> AsyncIterator[Result]:
    """From the first upload until the last commit. The latencies are those of the uploads."""
    for source in session.plan.sources:
        run = partial(_new_into_git, session, source)
        yield await session.sized(run, least=8, most=5000, stretch=2)


async def _new_into_git(session: Session, source: Source, count: int) -> Result:
    result = session.result("git", source.label)
    await _into_git(session, result, session.new_arcs(source, count))
    return result


async def _into_git(session: Session, result: Result, arcs: Arcs) -> None:
    route, repositories = Uploads(session.server), Repositories(session.server.folder())
    work, ids = route.prepare(arcs), arcs.ids()
    async with route.senders() as senders, session.metered(result):
        replies = await drive(senders, work)
        taken = [arc_id for arc_id, reply in zip(ids, replies, strict=True) if reply.status == 200]
        await repositories.wait_for(taken)
    route.check(result, arcs, replies)
    result.note_faults(map(repositories.verdict, taken))


async def huge(session: Session) -> AsyncIterator[Result]:
    """One crate at a time, doubling in size; then stock arctrl on the biggest."""
    for share in (1 / 8, 1 / 4, 1 / 2, 1):
        source = Generated("large", HUGE_SCALE * session.plan.huge_share * share)
        arcs = session.new_arcs(source, 1)
        [crate] = arcs.crates()
        nodes = len(json.loads(crate)["@graph"])
        result = session.result("huge", f"{len(crate) / 1e6:.1f} MB, {nodes:,} nodes")
        await _into_git(session, result, arcs)
        result.figures["ms_per_node"] = 1000 * result.seconds / nodes
        yield result
    yield Result(STOCK, "huge", result.case, count=1, seconds=await _stock_seconds(crate))


async def _stock_seconds(crate: bytes) -> float:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "benchmarks.stock", stdin=pipe, stdout=pipe
    )
    output, _ = await process.communicate(crate)
    if process.returncode:
        raise BenchmarkError("Stock arctrl could not convert the crate.")
    return float(output)


async def backlog(session: Session) -> AsyncIterator[Result]:
    """Uploads at full speed while the workers are busy. The backlog is left undrained."""
    route, repositories = Uploads(session.server), Repositories(session.server.folder())
    owed: list[str] = []

    async def upload(source: Source, count: int) -> Result:
        result, arcs = session.result("backlog", source.label), session.new_arcs(source, count)
        work = route.prepare(arcs)
        owed.extend(arcs.ids())
        async with route.senders() as senders:
            before = sum(map(repositories.has_commit, owed))
            async with session.metered(result):
                replies = await drive(senders, work)
        after = sum(map(repositories.has_commit, owed))
        route.check(result, arcs, replies)
        result.figures = {"synced_meanwhile": after - before, "still_owed": len(owed) - after}
        return result

    filling = await upload(Generated("medium"), round(100 * session.plan.seconds))
    await repositories.wait_for(owed[:1])
    run = partial(upload, Generated("small"))
    result = await session.sized(run, least=10 * CONNECTIONS, most=9000, stretch=2)
    result.faults += filling.faults
    if not result.figures["synced_meanwhile"]:
        result.faults.append("the sync stood still during the uploads")
    yield result
