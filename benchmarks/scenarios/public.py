"""OAI-PMH beside pycsw's, its cost in a full store, and uploads beside a crawler."""

import asyncio
import re
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from benchmarks.catalogues import iso_record
from benchmarks.meter import metered
from benchmarks.results import Result
from benchmarks.routes import Uploads, open_harvest
from benchmarks.scenarios.described import Described, fill_public_rdi
from benchmarks.session import Session
from benchmarks.wire import Reply, call, connections, drive, request
from tests.support.pycsw import running_pycsw

PUBLIC = "public"
_RECORDS = 10_000
_READS = 100
_UPLOADS = 1000
# Repeated reads begin this far apart, also where the server itself delays a long list's pages. So
# each series has the same share of the server's idle work, and stays within the gateway's rate.
_PERIOD_SECONDS = 0.08
_OAI = "/public/oai?verb=ListRecords"
_FIRST_PAGE = f"{_OAI}&metadataPrefix=oai_dc"
_TOKEN = re.compile(rb"resumptionToken[^>]*>([^<]+)</")
_RECORD = re.compile(rb"<(?:oai:)?record>")


async def public(session: Session) -> AsyncIterator[Result]:
    total = session.plan.rdi_size
    count = min(_RECORDS, total)
    await fill_public_rdi(session, count)
    # It reads each crate for the search index, as pycsw does when it is loaded.
    yield (await _harvest(session, "first ListRecords", count))[0]
    ours, last_page = await _harvest(session, "ListRecords, CPU against pycsw's", count)
    yield (theirs := await _pycsw(session, count))
    ours.faults += theirs.faults
    yield _against(ours, theirs, at_most=0.333)

    if total > count:
        await fill_public_rdi(session, total)
        result, last_page = await _harvest(session, f"first ListRecords of {total:,}", total)
        yield result
    yield (first := await _repeated(session, "first page", _FIRST_PAGE, 100))
    last = await _repeated(
        session, f"last page of {total:,}, CPU against the first", last_page, total % 100 or 100
    )
    yield _against(last, first, at_most=1.25)
    await asyncio.sleep(1)
    identity = await call(session.server.url, "GET", "/public/oai?verb=Identify")
    [since] = re.findall(r"<responseDate>(.*?)<", identity.body.decode())
    await fill_public_rdi(session, total + 10)
    path = f"{_FIRST_PAGE}&from={since}"
    ten = await _repeated(
        session, f"`from` finding ten of {total:,}, CPU against a first page", path, 10
    )
    yield _against(ten, first, at_most=1.25)

    yield (alone := await _uploads(session, "uploads", crawlers=0))
    beside = await _uploads(session, "uploads beside a crawler, p50 against none", crawlers=1)
    beside.figures |= {"ratio": (beside.p50_ms or 0) / (alone.p50_ms or 1), "at_most": 1.25}
    yield beside


def _against(result: Result, other: Result, at_most: float) -> Result:
    result.figures |= {"ratio": result.spent_seconds / other.spent_seconds, "at_most": at_most}
    return result


async def _harvest(session: Session, case: str, expected: int) -> tuple[Result, str]:
    result = session.result(PUBLIC, case)
    async with session.metered(result):
        last_page = await _walk(result, session.server.url, _FIRST_PAGE, _OAI, expected)
    return result, last_page


async def _pycsw(session: Session, count: int) -> Result:
    result = session.result(PUBLIC, "ListRecords of pycsw")
    records = (iso_record(number).encode() for number in range(count))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        starting = running_pycsw(Path(folder), records, page_size=100)
        server = await asyncio.to_thread(running.enter_context, starting)
        # It departs from the protocol in wanting the format beside a token.
        query = "?mode=oaipmh&verb=ListRecords&metadataPrefix=oai_dc"
        async with metered(result, server.pid):
            await _walk(result, server.csw, query, query, count)
    return result


async def _walk(result: Result, url: str, path: str, next_path: str, expected: int) -> str:
    """Counts the records of a list, and gives the path of its last page."""
    while True:
        while (reply := await call(url, "GET", path)).status in (429, 503):
            await asyncio.sleep(1)
        result.count += len(_RECORD.findall(reply.body))
        token = _TOKEN.search(reply.body, max(0, len(reply.body) - 1000))
        if not token or token[1] == b"0":  # pycsw's last token is 0.
            result.note_faults([None if result.count == expected else f"the list ends: {reply}"])
            return path
        path = f"{next_path}&resumptionToken={quote(token[1])}"


async def _repeated(session: Session, case: str, path: str, records: int) -> Result:
    url, result = session.server.url, session.result(PUBLIC, case)
    replies: list[Reply] = []
    await call(url, "GET", path)
    async with connections(url, 1) as senders, session.metered(result):
        for _ in range(_READS):
            reading = drive(senders, [request(url, "GET", path)])
            replies += (await asyncio.gather(reading, asyncio.sleep(_PERIOD_SECONDS)))[0]
    result.count = _READS
    result.note_faults(
        None if len(_RECORD.findall(reply.body)) == records else f"wrong reply: {reply}"
        for reply in replies
    )
    return result


async def _uploads(session: Session, case: str, crawlers: int) -> Result:
    url, result, statuses = session.server.url, session.result(PUBLIC, case), Counter[int]()
    arcs = session.new_arcs(Described(), min(_UPLOADS, session.plan.rdi_size // 10))
    route = Uploads(session.server, await open_harvest(session.server, arcs.rdi, len(arcs)))
    work, asking = route.prepare(arcs), request(url, "GET", _FIRST_PAGE)

    async def crawl() -> None:
        async with connections(url, 1) as [send]:
            while True:
                statuses[(await send(asking)).status] += 1

    crawling = [asyncio.create_task(crawl()) for _ in range(crawlers)]
    async with route.senders() as senders, session.metered(result):
        replies = await drive(senders, work)
    for task in crawling:
        task.cancel()
    await asyncio.gather(*crawling, return_exceptions=True)
    route.check(result, arcs, replies)
    result.figures |= {f"crawler's {status}s": number for status, number in statuses.items()}
    return result
