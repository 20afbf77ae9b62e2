"""One run: traffic under a series of faults, then the wait for calm, then the checker."""

import asyncio
import time
from contextlib import AsyncExitStack, aclosing
from random import Random

from tests.faults import checker
from tests.faults.api import Api
from tests.faults.injections.scene import Scene
from tests.faults.keeping import Eraser, Follower, check_revisions
from tests.faults.nights import Nights
from tests.faults.plans import FAULTS
from tests.faults.public import Crawler, Harvester
from tests.faults.rdis import NIGHTLY
from tests.faults.rounds import Rounds
from tests.faults.traffic import Traffic
from tests.sources.website import serving
from tests.support.waiting import eventually, wait_until

PATIENCE = 90


async def run(rig, history, seed, steps, patience=PATIENCE):
    """Fills the history, which is saved even if the run breaks off."""
    tls = rig.certificate and rig.stack.ssl_context(rig.certificate)

    async def has_enough_to_check():
        arcs = history.arcs.values()
        return (
            any(arc.claims for arc in arcs)
            and any(upload.outcome == "changed" for upload in traffic.large.uploads)
            and any(upload.refused for arc in arcs for upload in arc.uploads)
            and any(harvest.acknowledged for harvest in history.harvests[NIGHTLY])
        )

    async with AsyncExitStack() as held:
        held.callback(history.save, rig.path / "history.json")
        api = await held.enter_async_context(aclosing(Api(rig.url, history, tls)))
        # The readers have rounds of their own, since they go on while the writers are paused.
        rounds, reading = Rounds(seed), Rounds(seed)
        traffic = Traffic(api, rounds, rig.repositories.has)
        follower, eraser = Follower(api), Eraser(api, rounds, rig.repository_of)
        nights = Nights(rig, api, held.enter_context(serving()), seed)
        harvester, crawler = Harvester(api), Crawler(api)
        await crawler.send_secrets()
        scene = Scene(rig, api, traffic, eraser, nights, rounds, Random(seed), patience)
        async with asyncio.TaskGroup() as group:
            group.create_task(traffic.run())
            for reader in (follower, harvester, crawler):
                group.create_task(reader.run(reading))
            group.create_task(eraser.run())
            for step in steps:
                await scene.linger(0.5)
                await asyncio.gather(*(_strike(name, scene) for name in step.split("+")))
            await scene.linger(0.5)
            await eventually(has_enough_to_check, PATIENCE)
            rounds.stop()
            reading.stop()
        await checker.settle(api, patience)
        await checker.check(api, rig.repositories)
        # So that every run also reads revisions from the archive.
        await asyncio.to_thread(
            wait_until, lambda: rig.attachments_of(traffic.large.arc_id) == 1, PATIENCE
        )
        for arc in history.arcs.values():
            await check_revisions(api, arc)
        await nights.check()
        await eraser.check(patience)
        await follower.check()
        await harvester.check(history.lost_arcs)
        await crawler.check()


async def _strike(name, scene):
    began = time.monotonic()
    await FAULTS[name].strike(scene)
    scene.api.history.faults.append({"name": name, "began": began, "ended": time.monotonic()})
