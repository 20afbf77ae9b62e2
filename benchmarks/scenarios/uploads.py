"""Uploads with the sync off."""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.results import Result
from benchmarks.routes import (
    BATCH_SIZE,
    BATCHES_IN_FLIGHT,
    OUTCOMES,
    Batches,
    Streams,
    Uploads,
    complete,
    completion_faults,
    open_harvest,
)
from benchmarks.session import CONNECTIONS, Arcs, Session
from benchmarks.sources import Generated, Source
from benchmarks.wire import connections, drive

# The peer's statistics stop at its query limit, which cannot be set above 10,000.
_MOST = 9000
_ROUTES = {"harvest": Uploads, "batch": Batches, "grpc": Streams}


async def warm_up(session: Session) -> None:
    arcs = session.new_arcs(Generated("small"), 100)
    for visit in range(len(OUTCOMES)):
        await _harvest(session, "harvest", arcs, visit)


async def harvests(session: Session, scenario: str = "harvest") -> AsyncIterator[Result]:
    """Three harvests of the same ARCs: new, serialised again, and edited."""
    for source in session.plan.sources:
        if scenario != "harvest" and source in (Generated("tiny"), Generated("large")):
            continue
        for result in await _three_harvests(session, scenario, source):
            yield result


async def _three_harvests(session: Session, scenario: str, source: Source) -> list[Result]:
    rounds: list[Arcs] = []

    async def first(count: int) -> Result:
        rounds.append(session.new_arcs(source, count))
        return await _harvest(session, scenario, rounds[-1], 0)

    least = 3 * CONNECTIONS if scenario == "harvest" else BATCH_SIZE * BATCHES_IN_FLIGHT
    new = await session.sized(first, least, _MOST)
    return [new] + [await _harvest(session, scenario, rounds[-1], visit) for visit in (1, 2)]


async def _harvest(session: Session, scenario: str, arcs: Arcs, visit: int) -> Result:
    result = session.result(scenario, f"{arcs.source.label}, {OUTCOMES[visit]}")
    harvest_id = await open_harvest(session.server, arcs.rdi, len(arcs))
    route = _ROUTES[scenario](session.server, harvest_id)
    work = route.prepare(arcs, visit)
    async with route.senders() as senders, session.metered(result):
        replies = await drive(senders, work)
        completion = await complete(session.server, harvest_id)
    route.check(result, arcs, replies, visit)
    result.faults += completion_faults(completion, len(arcs), visit)
    result.figures["completion_ms"] = 1000 * completion.seconds
    return result


async def single(session: Session) -> AsyncIterator[Result]:
    """New ARCs one at a time, with a rest after each."""
    route = Uploads(session.server)
    for source in session.plan.sources:
        result = session.result("single", source.label)
        arcs = session.new_arcs(source, max(5, round(10 * session.plan.seconds)))
        work = route.prepare(arcs)
        await asyncio.sleep(session.plan.seconds / 6)
        async with connections(session.server.url, 1) as senders, session.metered(result):
            replies = await drive(senders, work, pause=0.03)
        route.check(result, arcs, replies)
        result.seconds = sum(reply.seconds for reply in replies)
        yield result
