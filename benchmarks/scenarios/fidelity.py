"""Real records, pulled the whole way into git and compared with the workbooks there."""

import asyncio
import shlex
from collections import Counter
from collections.abc import AsyncIterator

from benchmarks.fidelity.cells import cells_of
from benchmarks.fidelity.judge import FALSE, OUTCOMES, WHOLE, Arc, Verdict, judge, paired
from benchmarks.fidelity.table import table
from benchmarks.repositories import Repositories
from benchmarks.results import Result
from benchmarks.servers import BenchmarkError, Server
from benchmarks.session import Session
from benchmarks.website import page_url, sample_of, website
from benchmarks.wire import call

LEAST_WHOLE = 97


async def fidelity(session: Session) -> AsyncIterator[Result]:
    for path in session.plan.records:
        result, rdi = session.result("fidelity", path.stem), session.new_rdi()
        records = sample_of(path, session.plan.sample)
        async with website(records) as sitemap, session.metered(result):
            source = shlex.split(session.plan.pull) or [sitemap]
            await _pull(session, rdi, source)
        arcs = [arc async for arc in _arcs(session.server, rdi)]
        # A record with no identifier is known by its address.
        addresses = " ".join([*source, *(page_url(sitemap, n) for n in range(len(records)))])
        pairs = paired(records, arcs)
        note_verdicts(result, [one for pair in pairs for one in judge(*pair, addresses)])
        result.count, result.figures["arcs"] = len(records), len(arcs)
        yield result


def note_verdicts(result: Result, verdicts: list[Verdict]) -> None:
    counts = Counter(verdict.outcome for verdict in verdicts)
    fields = counts.total() - counts[FALSE]
    whole = 100 * counts[WHOLE] / fields
    silent = sum(one.outcome not in (WHOLE, FALSE) and not one.reported for one in verdicts)
    result.figures |= {"fields": fields, **{outcome: counts[outcome] for outcome in OUTCOMES}}
    result.table = f"{whole:.2f}% of the fields are whole\n{table(verdicts)}"
    faults = {
        f"only {whole:.1f}% of the fields are whole": whole < LEAST_WHOLE,
        f"{silent} fields were cut or lost with no adjustment": silent,
        f"{counts[FALSE]} cells are false": counts[FALSE],
    }
    result.faults += [fault for fault, applies in faults.items() if applies]


async def _pull(session: Session, rdi: str, source: list[str]) -> None:
    """A record that fails is no reason to stop: its fields count as lost."""
    options = ["--rdi", rdi, "--url", session.server.url, "--rate", "1000", "--wait", "--json"]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        session.plan.program, "pull", *source, *options, stdout=pipe, stderr=pipe
    )
    harvest, errors = await process.communicate()
    if not harvest:
        raise BenchmarkError(f"The pull failed: {errors.decode()[-2000:]}")


async def _arcs(server: Server, rdi: str) -> AsyncIterator[Arc]:
    repositories, token = Repositories(server.folder()), ""
    while True:
        page = (await call(server.url, "GET", f"/v3/arcs?rdi={rdi}&page_token={token}")).json()
        for arc in page["arcs"]:
            yield Arc(cells_of(repositories.files(arc["arc_id"])), arc["sync"]["adjustments"])
        if not (token := page["next_page_token"]):
            return
