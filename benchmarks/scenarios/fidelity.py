"""Real records, taken the whole way into git and compared with the workbooks there.

Without labels, is each of a record's values whole in some cell? With them, is each of seven fields
in its own place, right, and found by search?
"""

import asyncio
import json
import math
import shlex
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks.fidelity import meaning
from benchmarks.fidelity.cells import cells_of
from benchmarks.fidelity.judge import FALSE, OUTCOMES, WHOLE, Arc, Verdict, judge, paired
from benchmarks.fidelity.labels import FIELDS, Label, labels_in
from benchmarks.fidelity.table import table
from benchmarks.repositories import Repositories
from benchmarks.results import Result
from benchmarks.servers import BenchmarkError, Server
from benchmarks.session import Session
from benchmarks.website import page_url, sample_of, website
from benchmarks.wire import call

LEAST_WHOLE = LEAST_RIGHT = 97


async def fidelity(session: Session) -> AsyncIterator[Result]:
    for path in session.plan.records:
        if session.plan.labels:
            yield await _meaning(session, path, labels_in(session.plan.labels))
            continue
        result, rdi = session.result("fidelity", path.stem), session.new_rdi()
        records = sample_of(path, session.plan.sample)
        async with website(records) as sitemap, session.metered(result):
            source = shlex.split(session.plan.pull) or [sitemap]
            await _run(session, rdi, "pull", *source, "--rate", "1000", "--wait")
        arcs = [arc async for arc in _arcs(session.server, rdi)]
        # An ARC also names its RDI, and the page that it was pulled from.
        addresses = " ".join([rdi, *source, *(page_url(sitemap, n) for n in range(len(records)))])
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


async def _meaning(session: Session, folder: Path, labels: list[Label]) -> Result:
    result, rdi = session.result("fidelity", f"{folder.stem}: meaning"), session.new_rdi()
    files = sorted(map(str, folder.iterdir()))
    # A check tells which identifier each file's ARC gets.
    checked = await _run(session, rdi, "check", *files)
    async with session.metered(result):
        await _run(session, rdi, "push", *files, "--wait")
    ids = {row["identifier"]: row["arc_id"] async for row in _rows(session.server, rdi=rdi)}
    findings: list[meaning.Finding] = []
    for label in labels:
        own = (one for one in checked if Path(one["file"]).name.startswith(label.record))
        arc_id = next((ids.get(one["identifier"]) for one in own), None)
        outcome = await _outcome(session.server, rdi, arc_id, label) if arc_id else None
        findings += meaning.judge_meaning(label, outcome)
    shares = {name: meaning.share_right(findings, name) for name in FIELDS}
    false = sum(one.verdict == meaning.FALSE for one in findings)
    result.count, result.table = len(labels), meaning.meaning_table(findings)
    result.figures |= {name: one for name, one in shares.items() if not math.isnan(one)}
    result.figures[FALSE] = false
    result.faults += [
        f"{name} is right in only {share:.1f}%"
        for name, share in shares.items()
        if share < LEAST_RIGHT
    ] + [f"{false} licences or DOIs are false"] * bool(false)
    return result


async def _outcome(server: Server, rdi: str, arc_id: str, label: Label) -> meaning.Outcome:
    found_by = {
        name
        for name, query in meaning.searches(label).items()
        if arc_id in [row["arc_id"] async for row in _rows(server, rdi=rdi, **query)]
    }
    dataset = (await call(server.url, "GET", f"/v3/arcs/{arc_id}")).json()["dataset"]
    return meaning.Outcome(cells_of(Repositories(server.folder()).files(arc_id)), dataset, found_by)


async def _run(session: Session, rdi: str, *words: str) -> Any:
    """Gives the command's JSON. A record that fails is no reason to stop: its fields are lost."""
    options = ["--rdi", rdi, "--url", session.server.url, "--json"]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        session.plan.program, *words, *options, stdout=pipe, stderr=pipe
    )
    output, errors = await process.communicate()
    if not output:
        raise BenchmarkError(f"The {words[0]} failed: {errors.decode()[-2000:]}")
    return json.loads(output)


async def _arcs(server: Server, rdi: str) -> AsyncIterator[Arc]:
    repositories = Repositories(server.folder())
    async for arc in _rows(server, rdi=rdi):
        yield Arc(cells_of(repositories.files(arc["arc_id"])), arc["sync"]["adjustments"])


async def _rows(server: Server, **query: str) -> AsyncIterator[dict[str, Any]]:
    while True:
        page = (await call(server.url, "GET", f"/v3/arcs?{urlencode(query)}")).json()
        for row in page["arcs"]:
            yield row
        if not page["next_page_token"]:
            return
        query["page_token"] = page["next_page_token"]
