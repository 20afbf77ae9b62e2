"""What history costs: the space of revisions, a revert, and a page of the change feed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

import httpx

from benchmarks.crates import generate
from benchmarks.results import Result
from benchmarks.routes import OUTCOMES, Batches, Uploads, complete, harvest_of, open_harvest
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated
from benchmarks.wire import call, drive
from tests.support.waiting import wait_until

SPACE = "space of 20 edits of 480 KB to that of one"
REVERT = "revert to the upload"
FEED = "feed page in a full store to one in a small"
_EDITED, _EDITS = 10, 20
_FEWEST, _PAGES = 1000, 10


class _Edited(Generated):
    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        return generate(
            self.shape, seed, identifier=identifier, revision=visit, serialisation=visit
        )


async def warm_up(session: Session) -> None:
    """Sends nothing, since the store must be empty. The stack describes itself once all is up."""
    await asyncio.to_thread(wait_until, (session.server.folder() / "stack.json").exists)


async def history(session: Session) -> AsyncIterator[Result]:
    total = session.plan.rdi_size
    yield await _space(session)
    rdi, stored, pages = session.new_rdi(), 0, []
    for size, case in ((min(_FEWEST, total), "feed page in a small store"), (total, FEED)):
        if stored < size:
            await harvest_of(
                session.server, session.new_arcs(Generated("tiny"), size - stored, rdi)
            )
        stored = size
        pages.append(page := await feed_page(session, rdi, case))
        page.figures["ratio"] = (page.p50_ms or 0) / (pages[0].p50_ms or 1)
        yield page
    arcs = session.new_arcs(Generated("small"), max(total // 10, 1))
    await harvest_of(session.server, arcs)
    uploaded, harvest_id = await _changing(session, arcs)
    yield uploaded
    result = replace(session.result("history", REVERT), count=len(arcs))
    async with session.metered(result):
        reply = await call(session.server.url, "POST", f"/v3/harvests/{harvest_id}/revert")
    if reply.status != 200 or reply.json()["reverted"] != len(arcs):
        result.faults.append(f"the revert gave {reply}")
    result.figures["ratio"] = result.seconds / uploaded.seconds
    yield result


async def _changing(session: Session, arcs: Arcs) -> tuple[Result, str]:
    result, visit = session.result("history", "changed 9 KB"), OUTCOMES.index("changed")
    harvest_id = await open_harvest(session.server, arcs.rdi, len(arcs), partial=True)
    route = Batches(session.server, harvest_id)
    work = route.prepare(arcs, visit)
    async with route.senders() as senders, session.metered(result):
        replies = await drive(senders, work)
        await complete(session.server, harvest_id)
    route.check(result, arcs, replies, visit)
    return result, harvest_id


async def feed_page(session: Session, rdi: str, case: str, scenario: str = "history") -> Result:
    """A follower that has caught up reads 100 changes, ten times."""
    result, url = session.result(scenario, case), session.server.url
    path, cursor = f"/v3/changes?rdi={rdi}", ""
    while True:
        page = (await call(url, "GET", f"{path}&page_size=1000&after={cursor}")).json()
        cursor = page["cursor"]
        if not page["changes"]:
            break
    replies = []
    for _ in range(_PAGES):
        await harvest_of(session.server, session.new_arcs(Generated("tiny"), 100, rdi))
        replies.append(await call(url, "GET", f"{path}&after={cursor}"))
        cursor = replies[-1].json()["cursor"]
    result.count, result.seconds = len(replies), sum(reply.seconds for reply in replies)
    result.note_latencies(reply.seconds for reply in replies)
    result.note_faults(None if len(one.json()["changes"]) == 100 else str(one) for one in replies)
    return result


async def _space(session: Session) -> Result:
    result, route = session.result("history", SPACE), Uploads(session.server)
    arcs = session.new_arcs(_Edited("large"), _EDITED)
    async with _couch(session) as couch, route.senders() as senders, session.metered(result):
        await drive(senders, route.prepare(arcs))
        one = await _compacted_size(couch)
        for visit in range(1, _EDITS + 1):
            route.check(result, arcs, await drive(senders, route.prepare(arcs, visit)), visit=2)
        await _until(couch, "revisions", lambda info: info.get("doc_count") == _EDITED * _EDITS)
        await asyncio.sleep(1)  # For the ARCs to let go of what is archived.
        result.figures["ratio"] = await _compacted_size(couch) / one
    return result


def _couch(session: Session) -> httpx.AsyncClient:
    data, address = session.server.folder(), session.server.address_of("couchdb")
    password = (data / "secrets/couchdb_password").read_text().strip()
    return httpx.AsyncClient(
        base_url=f"http://{address}", auth=("arcdock", password), trust_env=False
    )


async def _compacted_size(couch: httpx.AsyncClient) -> int:
    total = 0
    for name in ("arcs", "revisions"):
        if (await couch.post(f"/arcdock_{name}/_compact", json={})).is_success:
            await asyncio.sleep(0.5)
            info = await _until(couch, name, lambda info: not info["compact_running"])
            total += info["sizes"]["file"]
    return total


async def _until(couch: httpx.AsyncClient, name: str, holds: Callable[[Any], object]) -> Any:
    async with asyncio.timeout(120):
        while not holds(info := (await couch.get(f"/arcdock_{name}")).json()):
            await asyncio.sleep(0.2)
    return info
