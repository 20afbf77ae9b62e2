"""Syncs into the tests' stand-in for GitLab: how fast, and with how many requests."""

import asyncio
import os
import re
from collections.abc import AsyncIterator

from benchmarks.repositories import MAIN, wait_for_each
from benchmarks.results import Result
from benchmarks.routes import OUTCOMES, Uploads
from benchmarks.servers import PEER, BenchmarkError
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated
from benchmarks.wire import call, drive

_SINGLE_READ = re.compile(r"GET /api/v4/projects/[^/]+")
_PATIENCE_SECONDS = 300


async def warm_up(session: Session) -> None:
    if not session.server.gitlab:
        raise BenchmarkError("This scenario starts its own server: do not give --url.")


async def syncs(session: Session) -> AsyncIterator[Result]:
    """New ARCs, then the same with an edit. Each is timed until the last commit."""
    rounds: list[Arcs] = []

    async def first(count: int) -> Result:
        rounds.append(session.new_arcs(Generated("small"), count))
        return await _into_gitlab(session, rounds[-1], 0)

    await first(12)  # The workers load what they need.
    yield await session.sized(first, least=12, most=2000, stretch=2)
    if session.server.name != PEER:
        yield await _into_gitlab(session, rounds[-1], 2)


async def _into_gitlab(session: Session, arcs: Arcs, visit: int) -> Result:
    route, gitlab = Uploads(session.server), session.server.gitlab

    def commit(arc_id: str) -> str | None:
        folder = gitlab.repository_of(arc_id)
        return (folder / MAIN).read_text() if folder and (folder / MAIN).exists() else None

    def has_arrived(arc_id: str) -> bool:
        return commit(arc_id) != commits[arc_id]

    result = session.result("gitlab", f"{arcs.source.label}, {OUTCOMES[visit]}")
    commits = {arc_id: commit(arc_id) for arc_id in arcs.ids()}
    work, before = route.prepare(arcs, visit), len(gitlab.requests)
    async with route.senders() as senders, session.metered(result):
        spent = _git_seconds()
        replies = await drive(senders, work)
        await wait_for_each(list(commits), has_arrived)
        result.cpu_seconds["the stand-in's git"] = _git_seconds() - spent
    route.check(result, arcs, replies, visit)
    result.note_faults(None if has_arrived(arc_id) else "no commit in git" for arc_id in commits)
    if session.server.name != PEER:  # It does not tell how a sync stands.
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while await _has_any(session, arcs.rdi, "PENDING"):
                await asyncio.sleep(0.2)
        if await _has_any(session, arcs.rdi, "FAILED"):
            result.faults.append("a sync failed")
    made = gitlab.requests[before:]
    result.figures = {
        "requests_each": len(made) / len(arcs),
        "lookups_each": made.count("POST /api/graphql") / len(arcs),
        "single_reads_each": sum(map(bool, map(_SINGLE_READ.fullmatch, made))) / len(arcs),
    }
    return result


def _git_seconds() -> float:
    """The stand-in runs git as children of this process."""
    used = os.times()
    return used.children_user + used.children_system


async def _has_any(session: Session, rdi: str, state: str) -> bool:
    reply = await call(session.server.url, "GET", f"/v3/arcs?rdi={rdi}&sync={state}&page_size=1")
    return bool(reply.json()["arcs"])
