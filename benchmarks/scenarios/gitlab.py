"""What syncs ask of GitLab, counted at the tests' stand-in for it."""

import asyncio
import re
from collections.abc import AsyncIterator

from benchmarks.results import Result
from benchmarks.routes import OUTCOMES, Uploads
from benchmarks.servers import BenchmarkError
from benchmarks.session import Session
from benchmarks.sources import Generated
from benchmarks.wire import call, drive

_SINGLE_READ = re.compile(r"GET /api/v4/projects/[^/]+")
_PATIENCE_SECONDS = 300


async def warm_up(session: Session) -> None:
    if not session.server.gitlab:
        raise BenchmarkError("This scenario starts its own server: do not give --url.")


async def requests(session: Session) -> AsyncIterator[Result]:
    """New ARCs, then the same with an edit. Each is timed until all are synced."""
    route, asked = Uploads(session.server), session.server.gitlab.requests
    arcs = session.new_arcs(Generated("small"), round(70 * session.plan.seconds))
    for visit in (0, 2):
        result = session.result("gitlab", f"{arcs.source.label}, {OUTCOMES[visit]}")
        work, before = route.prepare(arcs, visit), len(asked)
        async with route.senders() as senders, session.metered(result):
            replies = await drive(senders, work)
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while await _has_any(session, arcs.rdi, "PENDING"):
                    await asyncio.sleep(0.2)
        route.check(result, arcs, replies, visit)
        if await _has_any(session, arcs.rdi, "FAILED"):
            result.faults.append("a sync failed")
        made = asked[before:]
        result.figures = {
            "requests_each": len(made) / len(arcs),
            "lookups_each": made.count("POST /api/graphql") / len(arcs),
            "single_reads_each": sum(map(bool, map(_SINGLE_READ.fullmatch, made))) / len(arcs),
        }
        yield result


async def _has_any(session: Session, rdi: str, state: str) -> bool:
    reply = await call(session.server.url, "GET", f"/v3/arcs?rdi={rdi}&sync={state}&page_size=1")
    return bool(reply.json()["arcs"])
