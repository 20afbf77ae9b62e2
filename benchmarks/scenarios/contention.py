"""Syncs beside heavy work: huge uploads, and another RDI's slow crates."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import replace

from benchmarks.crates import generate
from benchmarks.meter import metered
from benchmarks.repositories import Repositories
from benchmarks.results import Result
from benchmarks.routes import Uploads
from benchmarks.session import Arcs, Session
from benchmarks.sources import Generated
from benchmarks.wire import Reply, connections, drive

_HUGE_UPLOADS = 20
# The generator then gives 49 MB.
_HUGE_BYTES = 50_000_000
_SLOW_CRATES = 40
_SAMPLE_SECONDS = 0.5


class _ManyStudies:
    """Under 256 KiB, so it shares the small crates' workers, but each study is a workbook."""

    label = "slow crates"

    def crate(self, identifier: str, seed: int, visit: int = 0, one_line: bool = False) -> bytes:
        crate = json.loads(generate("tiny", seed, identifier=identifier))
        study = {"@type": "Dataset", "additionalType": "Study"}
        studies = [study | {"@id": f"#{n}", "identifier": f"s{n}"} for n in range(2500)]
        root = next(node for node in crate["@graph"] if node["@id"] == "./")
        root["hasPart"] = [{"@id": study["@id"]} for study in studies]
        crate["@graph"] += studies
        return json.dumps(crate, separators=(",", ":")).encode()


async def memory(session: Session) -> AsyncIterator[Result]:
    """Twenty huge uploads at once, until all are in git. Refused ones are sent again."""
    route, repositories = Uploads(session.server), Repositories(session.server.folder())
    size = _HUGE_BYTES * session.plan.huge_share
    source = Generated("large", 4 * size / len(generate("large", 0, scale=4)))
    # One crate under twenty names, since making each would take longer than the scenario.
    names = [f"huge-{number:02}" for number in range(_HUGE_UPLOADS)]
    arcs = Arcs(session.new_rdi(), source, dict.fromkeys(names, 0))
    [prepared] = route.prepare(replace(arcs, seeds={names[0]: 0}))
    work = [prepared.replace(names[0].encode(), name.encode()) for name in names]
    result = session.result("memory", f"{_HUGE_UPLOADS} x {len(prepared) / 1e6:.0f} MB")

    async def send(one: bytes) -> Reply:
        while True:
            async with connections(session.server.url, 1) as [sender]:
                reply = await sender(one)
            if reply.status != 503:
                return reply
            await asyncio.sleep(1)

    async with metered(result, session.server.pid, _SAMPLE_SECONDS):
        replies = await drive([send] * _HUGE_UPLOADS, work)
        await repositories.wait_for(arcs.ids())
    route.check(result, arcs, replies)
    result.note_faults(map(repositories.verdict, arcs.ids()))
    yield result


async def fairness(session: Session) -> AsyncIterator[Result]:
    """One small upload, until it is in git. The other RDI's backlog is left undrained."""
    route, repositories = Uploads(session.server), Repositories(session.server.folder())
    slow, small = (
        session.new_arcs(_ManyStudies(), _SLOW_CRATES),
        session.new_arcs(Generated("small"), 1),
    )
    result = session.result("fairness", f"behind {slow.source.label}")
    backlog, work = route.prepare(slow), route.prepare(small)
    async with route.senders() as senders:
        route.check(result, slow, await drive(senders, backlog))
        async with session.metered(result):
            replies = await drive(senders, work)
            await repositories.wait_for(small.ids())
    route.check(result, small, replies)
    result.note_faults(map(repositories.verdict, small.ids()))
    result.figures["still_owed"] = len(slow) - sum(map(repositories.has_commit, slow.ids()))
    if not result.figures["still_owed"]:
        result.faults.append("the slow crates were done first")
    yield result
