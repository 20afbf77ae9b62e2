"""One harvest that fills an RDI, with the same uploads timed near its start and at its end."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import quote

from benchmarks.results import Result
from benchmarks.routes import (
    PREPARED_AT_ONCE,
    Batches,
    Uploads,
    complete,
    completion_faults,
    harvest_of,
    open_harvest,
)
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated, Source
from benchmarks.wire import Reply, call, connections, drive, request

FIRST, LAST, COMPLETION, READ = "first uploads", "last uploads", "completion", "read "
_HEAD_START = 1000
_PAGE = 100
_READS = 10
_INDEX_SECONDS = 3600

type Check = Callable[[Any], bool]


async def scale(session: Session) -> AsyncIterator[Result]:
    total, rdi = session.plan.rdi_size, session.new_rdi()
    harvest_id = await open_harvest(session.server, rdi, total)
    singly, in_batches = Uploads(session.server, harvest_id), Batches(session.server, harvest_id)
    head_start, window = min(_HEAD_START, total // 5), min(3000, total // 5)

    async def send(case: str, route: Uploads, count: int) -> tuple[Result, Arcs]:
        result = session.result("scale", case)
        arcs = session.new_arcs(Generated("small"), count, rdi)
        work = route.prepare(arcs)
        async with route.senders() as senders, session.metered(result):
            replies = await drive(senders, work)
        route.check(result, arcs, replies)
        return result, arcs

    # In batches, so that the memory which they need is already in the first figure.
    yield (await send(f"batches up to {head_start:,}", in_batches, head_start))[0]
    yield (await send(FIRST, singly, window))[0]
    for stored in range(head_start + window, total - window, PREPARED_AT_ONCE):
        count = min(PREPARED_AT_ONCE, total - window - stored)
        yield (await send(f"batches up to {stored + count:,}", in_batches, count))[0]
    last, arcs = await send(LAST, singly, window)
    last.figures["rdi_size"] = total
    yield last

    harvest = f"/v3/harvests/{harvest_id}"
    yield await timed_read(
        session, "scale", "running harvest", harvest, lambda h: h["status"] == "RUNNING"
    )
    result = session.result("scale", COMPLETION)
    async with session.metered(result):
        completion = await complete(session.server, harvest_id)
    result.count, result.faults = total, completion_faults(completion, total)
    yield result
    for case, (path, check) in _reads(arcs, harvest, total).items():
        yield await timed_read(session, "scale", case, path, check)


def _reads(arcs: Arcs, harvest: str, total: int) -> dict[str, tuple[str, Check]]:
    arc_id, identifier, crate = arcs.ids()[-1], list(arcs.seeds)[-1], json.loads(arcs.crates()[-1])
    listing = f"/v3/arcs?rdi={arcs.rdi}"

    def rows(count: int) -> Check:
        return lambda page: len(page["arcs"]) == count

    return {
        "ARC": (f"/v3/arcs/{arc_id}", lambda arc: arc["identifier"] == identifier),
        "crate": (f"/v3/arcs/{arc_id}/crate", lambda got: got == crate),
        "ARCs": (listing, rows(_PAGE)),
        "active ARCs": (f"{listing}&status=ACTIVE", rows(_PAGE)),
        "missing ARCs": (f"{listing}&status=MISSING", rows(0)),
        "failed syncs": (f"{listing}&sync=FAILED", rows(0)),
        "harvest": (harvest, lambda got: got["statistics"]["arcs_submitted"] == total),
        "harvests": (f"/v3/harvests?rdi={arcs.rdi}", lambda got: got[0]["harvest_id"] in harvest),
        "harvest's ARCs": (f"{harvest}/arcs?page_size={_PAGE}", rows(_PAGE)),
        "harvest's changed ARCs": (f"{harvest}/arcs?outcome=changed", rows(0)),
    }


async def fill(
    session: Session, source: Source, count: int, rdi: str, *, partial: bool = False
) -> Arcs:
    """One harvest of new ARCs, untimed."""
    arcs = session.new_arcs(source, count, rdi)
    await harvest_of(session.server, arcs, partial=partial)
    return arcs


async def timed_read(session: Session, scenario: str, case: str, path: str, check: Check) -> Result:
    """Reads several times, going on to the next page where there is one. The first read counts."""
    url, result = session.server.url, session.result(scenario, READ + case)
    replies: list[Reply] = []
    page = ""
    async with connections(url, 1) as senders, session.metered(result):
        for _ in range(_READS):
            replies += await drive(senders, [request(url, "GET", path + page)])
            body = replies[-1].json() if replies[-1].status == 200 else None
            token = body.get("next_page_token") if isinstance(body, dict) else None
            page = f"&page_token={quote(token)}" if token else ""
    result.count = len(replies)
    result.note_latencies(reply.seconds for reply in replies)
    result.note_faults(
        None if reply.status == 200 and check(reply.json()) else f"wrong reply: {reply}"
        for reply in replies
    )
    return result


async def until_answered(session: Session, scenario: str, case: str, path: str) -> Result:
    """Waits for an index."""
    result, deadline = session.result(scenario, case), time.monotonic() + _INDEX_SECONDS
    async with session.metered(result):
        while (reply := await call(session.server.url, "GET", path)).status == 503:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(1)
    result.note_faults([None if reply.status == 200 else f"wrong reply: {reply}"])
    return result
