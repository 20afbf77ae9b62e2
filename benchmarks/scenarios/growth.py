"""The same jobs in a store of ten RDIs, and again when it is ten times as full."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from dataclasses import replace
from urllib.parse import quote

from benchmarks.results import Result
from benchmarks.routes import Batches, Uploads, complete, completion_faults, open_harvest
from benchmarks.scenarios.history import feed_page
from benchmarks.scenarios.scale import Check, fill, timed_read, until_answered
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated
from benchmarks.wire import drive

NO_INDEX, COMMON_WORD = "start with no index, until lists work", "a word that all have"
AT_REST = "at rest"
_RDIS = 10
_CHUNK = 5000
_HARVEST = 1000
_TINY = Generated("tiny")


async def growth(session: Session) -> AsyncIterator[Result]:
    rdis, each = [session.new_rdi() for _ in range(_RDIS)], 0
    for size in (session.plan.rdi_size // _RDIS, session.plan.rdi_size):
        for rdi in rdis:
            arcs = await fill(session, _TINY, size - each, rdi, partial=True)
        each = size
        async for result in _jobs(session, arcs, _RDIS * size):
            result.case = f"{_RDIS * size:,} ARCs: {result.case}"
            yield result


async def _jobs(session: Session, arcs: Arcs, stored: int) -> AsyncIterator[Result]:
    for case, route, count in (("batches", Batches, _CHUNK), ("uploads", Uploads, _HARVEST)):
        yield await _harvest(session, case, route, min(count, session.plan.rdi_size // 10))
    _lose_indexes(session)
    for case, path in ((NO_INDEX, "/v3/arcs"), ("then until search works", "/v3/arcs?q=version")):
        yield replace(await until_answered(session, "growth", case, path), count=stored)
    for case, (path, check) in _reads(arcs).items():
        yield await timed_read(session, "growth", case, path, check)
    yield await feed_page(session, session.new_rdi(), "feed page", "growth")
    yield await _at_rest(session)


async def _harvest(session: Session, case: str, kind: type[Uploads], count: int) -> Result:
    result, arcs = session.result("growth", case), session.new_arcs(_TINY, count)
    harvest_id = await open_harvest(session.server, arcs.rdi, count)
    route = kind(session.server, harvest_id)
    work = route.prepare(arcs)
    async with route.senders() as senders, session.metered(result):
        replies = await drive(senders, work)
    route.check(result, arcs, replies)
    completion = await complete(session.server, harvest_id)
    result.faults += completion_faults(completion, count)
    result.figures["completion_ms"] = 1000 * completion.seconds
    return result


def _lose_indexes(session: Session) -> None:
    """Deletes ingest's indexes and kills it. The stack then starts it again."""
    ingest = session.server.process_of("ingest")
    ingest.suspend()
    shutil.rmtree(session.server.folder() / "work/ingest")
    ingest.kill()


def _reads(arcs: Arcs) -> dict[str, tuple[str, Check]]:
    identifier = list(arcs.seeds)[-1]

    def some(page: dict[str, list[object]]) -> bool:
        return bool(page["arcs"])

    return {
        "status": ("/v3/status", lambda status: len(status["rdis"]) > _RDIS),
        "list": ("/v3/arcs?page_size=100", some),
        "list of an RDI": (f"/v3/arcs?rdi={arcs.rdi}", some),
        "missing ARCs": ("/v3/arcs?status=MISSING", lambda page: not some(page)),
        "failed syncs": ("/v3/arcs?sync=FAILED", lambda page: not some(page)),
        "an identifier": (f"/v3/arcs?q={quote(identifier)}", some),
        COMMON_WORD: ("/v3/arcs?q=version", some),
        "completeness": (f"/v3/completeness?rdi={arcs.rdi}", lambda got: len(got["rdis"]) == 1),
    }


async def _at_rest(session: Session) -> Result:
    """Memory, and the size of each part's files as they are, without a compaction."""
    result, data = session.result("growth", AT_REST), session.server.folder()
    async with session.metered(result):
        await asyncio.sleep(1)
    folders = {"couchdb": "couchdb/**/*", "nats": "nats/**/*", "search": "work/ingest/search*"}
    for name, pattern in (folders | {"index": "work/ingest/arcdock_*"}).items():
        result.figures[f"{name}_disk_mb"] = sum(f.stat().st_size for f in data.glob(pattern)) / 1e6
    return result
