"""Given records, pulled from a website into git: a first night, and a night with no change."""

import asyncio
import shlex
import time
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks import commands
from benchmarks.repositories import Repositories
from benchmarks.results import Result
from benchmarks.servers import PEER, BenchmarkError
from benchmarks.session import Session
from benchmarks.website import sample_of, website
from benchmarks.wire import call

_PATIENCE_SECONDS = 15
_WARM_UP_RECORDS = 3


async def nights(session: Session) -> AsyncIterator[Result]:
    """Takes the first set of records only, as the harvester needs minutes for each."""
    path = session.plan.records[0]
    await _warm_up(session, path)
    records, rdi = sample_of(path, session.plan.sample), session.new_rdi()
    async with website(records) as sitemap:
        for outcome in ("new", "unchanged"):
            result = session.result("night", f"{path.stem}, {outcome}")
            result.count = len(records)
            await _night(session, result, _command(session, sitemap, rdi), rdi, outcome)
            yield result


async def _warm_up(session: Session, path: Path) -> None:
    """The first run of a command compiles its source, which a nightly job has long done."""
    records, rdi = sample_of(path, _WARM_UP_RECORDS), session.new_rdi()
    async with website(records) as sitemap:
        result = session.result("night", "warm-up")
        await _night(session, result, _command(session, sitemap, rdi), rdi, "new")


def _command(session: Session, sitemap: str, rdi: str) -> list[str]:
    plan, url = session.plan, session.server.url
    if session.server.name != PEER:
        return [plan.program, "pull", sitemap, "--rdi", rdi, "--url", url, "--rate", "100000"]
    if not plan.harvester:
        raise BenchmarkError("The peer does not pull: give --harvester.")
    return shlex.split(plan.harvester.format(sitemap=sitemap, url=url, rdi=rdi))


async def _night(
    session: Session, result: Result, command: list[str], rdi: str, outcome: str
) -> None:
    """From the command's start to its end, and on a first night to the last commit."""
    repositories = Repositories(session.server.folder())
    async with session.metered(result):
        began = time.time()
        await commands.run(result, command)
        ended = time.time()
        harvests = (await call(session.server.url, "GET", f"/v3/harvests?rdi={rdi}")).json()
        if not harvests:
            raise BenchmarkError(f"No harvest was sent. {' '.join(result.faults)}")
        counts = max(harvests, key=lambda harvest: harvest["started_at"])["statistics"]
        owed = counts["arcs_new"] + counts["arcs_updated"]
        while True:
            commits = [at for at in repositories.commit_times() if at > began]
            last = max([ended, *commits])
            if len(commits) >= owed or time.time() - last > _PATIENCE_SECONDS:
                break
            await asyncio.sleep(
                1
            )  # Looking takes CPU from the server, and the files tell the time.
    result.seconds = (last if outcome == "new" else ended) - began
    result.figures |= {outcome: counts[f"arcs_{outcome}"], "commits": len(commits)}
    if (got := counts[f"arcs_{outcome}"]) != result.count:
        result.faults.append(f"{got} of {result.count} were {outcome}")
    if len(commits) < owed:
        result.faults.append(f"{owed - len(commits)} did not reach git")
