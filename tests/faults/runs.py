"""One run: traffic under a series of faults, then the wait for calm, then the checker."""

import asyncio
import time
from contextlib import AsyncExitStack, aclosing
from random import Random

from tests.faults import checker
from tests.faults.api import Api
from tests.faults.history import History
from tests.faults.injections.scene import Scene
from tests.faults.keeping import Eraser, Follower, check_revisions
from tests.faults.plans import FAULTS
from tests.faults.traffic import Traffic
from tests.support.waiting import eventually, wait_until

PATIENCE = 90


async def run(rig, seed, steps, patience=PATIENCE):
    """Gives the history, with its violations. It is saved even if the run breaks off."""
    history = History()
    tls = rig.certificate and rig.stack.ssl_context(rig.certificate)

    async def has_enough_to_check():
        arcs = history.arcs.values()
        return (
            any(arc.claims for arc in arcs)
            and any(upload.outcome == "changed" for upload in traffic.large.uploads)
            and any(upload.refused for arc in arcs for upload in arc.uploads)
            and any(harvest.acknowledged for harvest in history.harvests[f"seed{seed}-nightly"])
        )

    async with AsyncExitStack() as held:
        held.callback(history.save, rig.path / "history.json")
        api = await held.enter_async_context(aclosing(Api(rig.url, history, tls)))
        traffic = Traffic(api, seed, f"seed{seed}", rig.repositories.has)
        follower, eraser = Follower(api), Eraser(api, seed, rig.repository_of)
        scene = Scene(rig, api, traffic, eraser, Random(seed), patience)
        async with asyncio.TaskGroup() as group:
            group.create_task(traffic.run())
            group.create_task(follower.run(traffic.stopping))
            group.create_task(eraser.run(traffic.stopping))
            for step in steps:
                await scene.linger(0.5)
                await asyncio.gather(*(_strike(name, scene) for name in step.split("+")))
            await scene.linger(0.5)
            await eventually(has_enough_to_check, PATIENCE)
            traffic.stopping.set()
        await checker.settle(api, patience)
        await checker.check(api, rig.repositories)
        # So that every run also reads revisions from the archive.
        await asyncio.to_thread(
            wait_until, lambda: rig.attachments_of(traffic.large.arc_id) == 1, PATIENCE
        )
        for arc in history.arcs.values():
            await check_revisions(api, arc)
        await eraser.check(patience)
        await follower.check()
    return history


async def _strike(name, scene):
    began = time.monotonic()
    await FAULTS[name].strike(scene)
    scene.api.history.faults.append({"name": name, "began": began, "ended": time.monotonic()})
