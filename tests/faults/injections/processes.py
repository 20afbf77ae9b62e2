"""Parts that are killed, stopped or frozen, or that lose their files."""

import asyncio
import contextlib
import shutil
import signal
from functools import partial

import psutil

from arcdock.local.stack import SERVICES
from tests.faults.api import PATIENCE
from tests.faults.injections.scene import Fault
from tests.support.waiting import eventually

# For this long a worker may act on a job without asking again.
_JOB_SECONDS = 10
# Enough to work off the waiting conversions on a busy machine.
_CONVERSION_SECONDS = 8


async def kill(kind, scene):
    part = scene.one_of(kind)
    part.kill()
    # A node of a cluster stays away until the others are well ahead of it.
    await scene.linger(3 if scene.rig.layout.clustered and kind in ("couchdb", "nats") else 0.5)
    if kind == "nats":
        await scene.expect_a_cause()
    await scene.start(part)


async def terminate(kind, scene):
    part = scene.one_of(kind)
    await asyncio.to_thread(part.stop)
    await scene.start(part)


async def freeze(kind, scene):
    """Where callers can turn elsewhere, it wakes to requests that they have long given up."""
    part = scene.one_of(kind)
    part.freeze()
    await asyncio.sleep(12 if kind == "couchdb" else 19 if scene.rig.layout.clustered else 8)
    part.thaw()


async def kill_workers(scene):
    for _ in range(3):
        for child in psutil.Process(scene.one_of("gitsync").pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        await scene.linger(0.7)


async def stall_worker(scene):
    """A replica reads a job, is frozen past the acknowledgement time, and wakes overtaken."""
    links = scene.rig.links["gitsync", "ingest"]
    name = scene.new_name("stalled")

    async def holders():
        return [link for link in links if link.holding]

    async def is_overtaken():
        return (await scene.api.arc(arc))["sync"]["revision"] > 1

    async def has_reported():
        return old_hash in stalled.overheard

    for link in links:
        link.hold = name.encode()
    arc = await scene.traffic.upload(name, 1)
    old_hash = (await scene.api.arc(arc))["metadata"]["arc_hash"].encode()
    stalled, *_ = await eventually(holders, PATIENCE)
    stalled.caller.freeze()
    for link in links:
        link.release()
    await scene.traffic.upload(name, 2)
    await eventually(is_overtaken, PATIENCE, every=0.25)
    stalled.overheard = bytearray()
    stalled.caller.thaw()
    with contextlib.suppress(TimeoutError):  # After a long sleep it may drop the job instead.
        await eventually(has_reported, 10)
    stalled.overheard = None


async def erase_during_sync(scene):
    """A conversion is frozen, and ends after the ARC's erasure, when no report can be made."""
    name = scene.new_name("in-flight")
    await scene.linger(3)  # For the traffic to start the converters.
    replicas = (psutil.Process(part.pid) for part in scene.rig.parts("gitsync"))
    converters = [child for replica in replicas for child in replica.children(recursive=True)]
    _signal_each(converters, signal.SIGSTOP)
    await scene.eraser.upload(name, 1)
    await scene.linger(2)
    await scene.eraser.erase(name)
    await asyncio.sleep(_JOB_SECONDS)
    for part in scene.rig.parts("ingest"):
        part.freeze()
    _signal_each(converters, signal.SIGCONT)
    await asyncio.sleep(_CONVERSION_SECONDS)
    scene.eraser.require_no_repository(name)
    for part in scene.rig.parts("ingest"):
        part.thaw()


def _signal_each(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


async def fill_disk(scene):
    """No service can write a byte to any file: not to its index, spool, log or repositories."""
    services = [psutil.Process(part.pid) for part in scene.rig.stack.replicas(*SERVICES)]
    usual = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
    for service in services:
        service.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    await scene.linger(3)
    for service in services:
        for process in (service, *service.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, usual)


async def lose_work_folder(scene):
    part = scene.one_of(scene.random.choice(("ingest", "harvest")))
    part.kill()
    shutil.rmtree(part.environment["ARCDOCK_WORK_DIR"])
    await scene.start(part)


def _for_each(verb, strike, *kinds):
    return {f"{verb}-{kind}": Fault(partial(strike, kind), {kind}) for kind in kinds}


FAULTS = {
    **_for_each("kill", kill, *SERVICES, "gateway", "couchdb", "nats"),
    **_for_each("sigterm", terminate, *SERVICES),
    **_for_each("freeze", freeze, "ingest", "harvest", "couchdb"),
    "kill-workers": Fault(kill_workers, {"gitsync"}),
    "erase-during-sync": Fault(erase_during_sync, None),
    # It finds its moment by reading along, which TLS prevents.
    "stall-worker": Fault(stall_worker, None, lambda layout: not layout.tls),
    "full-disk": Fault(fill_disk, {*SERVICES}),
    "lose-work-folder": Fault(lose_work_folder, {"ingest", "harvest"}),
}
