"""One run: traffic under a series of faults, then the wait for calm, then the checker."""

import asyncio
import sys
import time
from contextlib import aclosing
from random import Random

from tests.faults import checker, sabotaged
from tests.faults.api import Api
from tests.faults.history import History
from tests.faults.injections import FAULTS, GITLAB_FAULTS, Scene
from tests.faults.rig import Layout
from tests.faults.traffic import Traffic

_LAYOUTS = [Layout(), Layout(clustered=True), Layout(gitlab=True), Layout(True, True)]
_FAULTS_PER_RUN = 5
_PATIENCE = 90
# For each safeguard: its service, the fault that needs it, the promise and the ARC that suffer.
CONTROLS = {
    "sweep": ("ingest", "empty-nats", 2, "unannounced"),
    "guard": ("gitsync", "stall-worker", 3, "stalled"),
}


def plan(seed):
    """The layout and the faults. Ten seeds in a row bring every fault, clustered and not."""
    layout = _LAYOUTS[seed % len(_LAYOUTS)]
    deck = Random(f"deck:{seed // 10}:{layout.clustered}").sample(sorted(FAULTS), len(FAULTS))
    first = seed % 10 // 2 * _FAULTS_PER_RUN
    faults = (deck * 2)[first : first + _FAULTS_PER_RUN]
    if layout.gitlab:
        faults += GITLAB_FAULTS
    if layout.clustered:
        faults += [name for name in ("kill-couchdb", "kill-nats") if name not in faults]
    return layout, Random(seed).sample(faults, len(faults))


async def run(rig, seed, faults, *, patience=_PATIENCE):
    """Gives the history, with its violations. Runs on one rig need different seeds."""
    history = History()
    async with aclosing(Api(rig.front.url, history)) as api:
        traffic = Traffic(api, seed, f"seed{seed}", rig.repositories.has)
        scene = Scene(rig, api, traffic, Random(seed))
        async with asyncio.TaskGroup() as group:
            group.create_task(traffic.run())
            for name in faults:
                await scene.linger(0.5)
                began = time.monotonic()
                await (FAULTS | GITLAB_FAULTS)[name](scene)
                history.faults.append({"name": name, "began": began, "ended": time.monotonic()})
            await scene.linger(0.5)
            traffic.stopping.set()
        await checker.settle(api, patience)
        await checker.check(api, rig.repositories)
    return history


async def run_without(rig, safeguard):
    """Gives the violations that the lack of this safeguard is expected to cause."""
    kind, fault, promise, witness = CONTROLS[safeguard]
    parts = rig.stack.replicas(kind)
    usual = parts[0].command
    await _restart(parts, [sys.executable, "-P", sabotaged.__file__, safeguard])
    history = await run(rig, list(CONTROLS).index(safeguard), [fault], patience=12)
    await _restart(parts, usual)
    return [
        found for found in history.violations if found.promise == promise and witness in found.text
    ]


async def _restart(parts, command):
    for part in parts:
        part.kill()
        part.command = command
    await asyncio.gather(*(asyncio.to_thread(part.start) for part in parts))
