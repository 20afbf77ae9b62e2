"""The faults. Each strikes while the traffic runs, and has ended when it returns."""

import asyncio
import contextlib
import shutil
from dataclasses import dataclass
from functools import partial
from random import Random

import nats
import psutil

from arcdock.local.stack import SERVICES
from arcdock.queue.jetstream import SYNC_SUBJECTS
from tests.faults.api import PATIENCE, Api
from tests.faults.rig import Rig
from tests.faults.traffic import Traffic
from tests.support.waiting import eventually


@dataclass
class Scene:
    rig: Rig
    api: Api
    traffic: Traffic
    random: Random

    async def linger(self, seconds=1.5):
        await asyncio.sleep(seconds * self.random.uniform(1, 1.5))

    def one_of(self, kind):
        nodes = {"couchdb": self.rig.couch_nodes, "nats": self.rig.nats_nodes}
        return self.random.choice(nodes.get(kind) or self.rig.stack.replicas(kind))

    async def start(self, *parts):
        await asyncio.gather(*(asyncio.to_thread(part.start) for part in parts))
        if self.rig.couch_cluster:
            await asyncio.to_thread(self.rig.couch_cluster.wait_until_joined)


async def _kill(kind, scene):
    part = scene.one_of(kind)
    part.kill()
    # A node of a cluster stays away until the others are well ahead of it.
    await scene.linger(4 if scene.rig.layout.clustered and kind in ("couchdb", "nats") else 0.5)
    await scene.start(part)


async def _terminate(kind, scene):
    part = scene.one_of(kind)
    await asyncio.to_thread(part.stop)
    await scene.start(part)


async def _freeze(kind, scene):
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
    links = scene.rig.ingest_links
    name = f"stalled-{2 * scene.random.getrandbits(24)}"

    async def record():
        return (await scene.api.send("GET", f"/v3/arcs/{arc.arc_id}")).json

    async def holders():
        return [part for part, link in links.items() if link.holding]

    async def is_overtaken():
        return (await record())["sync"]["revision"] > 1

    async def has_reported():
        return old_hash in links[stalled].overheard

    for link in links.values():
        link.hold = name.encode()
    arc = await scene.traffic.upload(name, 1)
    old_hash = (await record())["metadata"]["arc_hash"].encode()
    stalled, *_ = await eventually(holders, PATIENCE)
    stalled.freeze()
    for link in links.values():
        link.release()
    await scene.traffic.upload(name, 2)
    await eventually(is_overtaken, PATIENCE, every=0.25)
    links[stalled].overheard = bytearray()
    stalled.thaw()
    with contextlib.suppress(TimeoutError):  # After a long sleep it may drop the job instead.
        await eventually(has_reported, 10)
    links[stalled].overheard = None


async def empty_nats(scene):
    nodes = scene.rig.nats_nodes
    for node in nodes:
        node.kill()
    for node in nodes:
        shutil.rmtree(scene.rig.nats_folder(node))
    await scene.traffic.upload(f"unannounced-{2 * scene.random.getrandbits(24)}", 0)
    await scene.linger()
    await scene.start(*nodes)


async def repeat_messages(scene):
    """Publishes every message again, three times over and out of order."""
    client = await nats.connect(scene.rig.nats_urls, token=scene.rig.stack.nats_token)
    overheard = await client.subscribe(SYNC_SUBJECTS)
    await scene.linger()
    messages = [await overheard.next_msg(PATIENCE) for _ in range(max(overheard.pending_msgs, 5))]
    await overheard.unsubscribe()
    for message in scene.random.sample(messages * 3, len(messages) * 3):
        await client.publish(message.subject, message.data)
    await client.drain()


async def _spoil(proxies, switch, scene):
    """Lasts until the fault has struck several times."""
    wanted = sum(proxy.hits for proxy in proxies) + 10

    async def has_struck():
        return sum(proxy.hits for proxy in proxies) >= wanted

    for proxy in proxies:
        setattr(proxy, switch, 0.3)
    await scene.linger(2)
    await eventually(has_struck, PATIENCE)
    for proxy in proxies:
        setattr(proxy, switch, 0)


async def lose_gitlab_replies(scene):
    gitlab = scene.rig.gitlab
    for request in ("POST /api/v4/projects", "PUT /api", "POST .*git-receive-pack", "GET .*refs"):
        gitlab.lose_replies(request, times=2)
    await scene.linger(3)


async def take_gitlab_down(scene):
    """For more than twice the longest pause between two tries."""
    scene.rig.gitlab.outage = scene.random.choice((500, 502, 503))
    await scene.linger(7)
    scene.rig.gitlab.outage = None


async def fill_disk(scene):
    """No service can write a byte to any file: not to its index, spool, log or repositories."""
    services = [psutil.Process(part.pid) for part in scene.rig.stack.replicas(*SERVICES)]
    usual = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
    for service in services:
        service.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    await scene.linger(3)
    for service in services:
        for process in (service, *service.children(recursive=True)):
            process.rlimit(psutil.RLIMIT_FSIZE, usual)


async def lose_work_folder(scene):
    part = scene.one_of(scene.random.choice(("ingest", "harvest")))
    part.kill()
    shutil.rmtree(part.environment["ARCDOCK_WORK_DIR"])
    await scene.start(part)


FAULTS = {
    **{f"kill-{kind}": partial(_kill, kind) for kind in (*SERVICES, "gateway", "couchdb", "nats")},
    **{f"sigterm-{kind}": partial(_terminate, kind) for kind in SERVICES},
    **{f"freeze-{kind}": partial(_freeze, kind) for kind in ("ingest", "harvest", "couchdb")},
    "kill-workers": kill_workers,
    "stall-worker": stall_worker,
    "empty-nats": empty_nats,
    "repeat-messages": repeat_messages,
    "lose-couchdb-replies": lambda scene: _spoil(scene.rig.couch_links, "lose_replies", scene),
    "couchdb-5xx": lambda scene: _spoil(scene.rig.couch_links, "fail_requests", scene),
    "lose-gateway-replies": lambda scene: _spoil([scene.rig.front], "lose_replies", scene),
    "full-disk": fill_disk,
    "lose-work-folder": lose_work_folder,
}
GITLAB_FAULTS = {"lose-gitlab-replies": lose_gitlab_replies, "gitlab-down": take_gitlab_down}
