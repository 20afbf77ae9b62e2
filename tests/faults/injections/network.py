"""Links that are cut, or that lose and delay what they carry."""

import asyncio
import contextlib
from functools import partial

from tests.faults.api import PATIENCE
from tests.faults.injections.scene import Fault, in_cluster, on_gitlab
from tests.support.waiting import eventually

_CALLS = {
    "client": ["gateway"],
    "gateway": ["ingest", "harvest", "gitsync"],
    "harvest": ["ingest", "gitsync", "couchdb", "nats"],
    "ingest": ["gitsync", "couchdb", "nats"],
    "gitsync": ["ingest", "nats", "gitlab"],
}
_TO_COUCHDB = [("ingest", "couchdb"), ("harvest", "couchdb")]


@contextlib.contextmanager
def _refusing(links):
    for link in links:
        link.refuse()
    yield
    for link in links:
        link.release()


async def partition(pair, scene):
    """First one link falls silent, and later delivers all it holds. Then every link refuses."""
    links = scene.rig.links[pair]
    # No server can tell that a request is old before it has first heard of it.
    if pair != ("client", "gateway"):
        silent = scene.random.choice(links)
        silent.hold = b""
        await scene.linger(2.5)
        silent.release()
        await scene.linger(0.3)
    with _refusing(links):
        await scene.linger(1)
        if pair[0] == "gitsync" or pair == ("ingest", "nats"):
            await scene.expect_a_cause(tried="gitlab" in pair)


@contextlib.asynccontextmanager
async def _isolated(kind, node, rig):
    """One node of a cluster loses the others, and is still reached by the services."""
    cluster = rig.couch_cluster if kind == "couchdb" else rig.nats_cluster
    links = zip(cluster.routes, rig.links[kind, kind], strict=True)
    with _refusing([link for way, link in links if node in (way.caller, way.callee)]):
        yield
    if kind == "couchdb":
        await asyncio.to_thread(cluster.wait_until_joined)


async def isolate_node(kind, scene):
    async with _isolated(kind, scene.one_of(kind), scene.rig):
        await scene.linger(3)


async def read_stale_node(scene):
    """An isolated node misses an upload, and the replica in front of it is then asked for it."""
    link, name = scene.rig.links["ingest", "couchdb"][0], scene.new_name("missed")
    [node] = (node for node in scene.rig.parts("couchdb") if node.address == link.targets[0])
    await scene.traffic.upload(name, 1)
    async with _isolated("couchdb", node, scene.rig):
        # Or that replica might try the upload first, and leave it on its node.
        with _refusing([link]):
            arc = await scene.traffic.upload(name, 2)
        # The gateway takes the replicas in turn, once it sees that both are up.
        for _ in range(15):
            await asyncio.gather(*(scene.api.read_back(arc) for _ in range(3)))
            await scene.linger(0.3)


async def spoil(pairs, switch, scene):
    """Lasts until the fault has struck several times."""
    links = [link for pair in pairs for link in scene.rig.links[pair]]
    wanted = sum(link.hits for link in links) + 10

    async def has_struck():
        return sum(link.hits for link in links) >= wanted

    for link in links:
        setattr(link, switch, 0.3)
    await scene.linger(2)
    await eventually(has_struck, PATIENCE)
    for link in links:
        setattr(link, switch, 0)


def _partition(pair):
    fits = {"fits": on_gitlab} if "gitlab" in pair else {}
    return Fault(partial(partition, pair), {pair}, **fits)


def _spoiling(switch, *pairs):
    return Fault(partial(spoil, pairs, switch), {*pairs})


FAULTS = {
    **{
        f"partition-{caller}-{callee}": _partition((caller, callee))
        for caller, callees in _CALLS.items()
        for callee in callees
    },
    **{
        f"partition-{kind}-{kind}": Fault(partial(isolate_node, kind), {kind}, in_cluster)
        for kind in ("couchdb", "nats")
    },
    "read-stale-node": Fault(read_stale_node, None, in_cluster),
    "lose-couchdb-replies": _spoiling("lose_replies", *_TO_COUCHDB),
    "couchdb-5xx": _spoiling("fail_requests", *_TO_COUCHDB),
    "lose-gateway-replies": _spoiling("lose_replies", ("client", "gateway")),
}
