"""NATS loses or repeats messages; CouchDB's cluster is changed while it serves."""

import asyncio
import shutil
from urllib.parse import quote

import nats

from arcdock.queue.jetstream import SYNC_SUBJECTS
from tests.faults.api import PATIENCE
from tests.faults.clusters import NODES, erlang_name
from tests.faults.injections.scene import Fault, in_cluster
from tests.support.waiting import wait_until

_ARCS = "arcdock_arcs"


async def empty_nats(scene):
    nodes = scene.rig.parts("nats")
    for node in nodes:
        node.kill()
    for node in nodes:
        shutil.rmtree(node.log.parent.parent / "nats/jetstream")
    unannounced = await scene.traffic.upload(scene.new_name("unannounced"), 0)
    await scene.expect_a_cause([unannounced])
    await scene.linger(1)
    await scene.start(*nodes)


async def repeat_messages(scene):
    """Publishes every message again, three times over and out of order."""
    urls = [f"nats://{node.address}" for node in scene.rig.parts("nats")]
    client = await nats.connect(urls, token=scene.rig.stack.nats_token)
    overheard = await client.subscribe(SYNC_SUBJECTS)
    await scene.linger()
    messages = [await overheard.next_msg(PATIENCE) for _ in range(max(overheard.pending_msgs, 5))]
    await overheard.unsubscribe()
    for message in scene.random.sample(messages * 3, len(messages) * 3):
        await client.publish(message.subject, message.data)
    await client.drain()


async def restart_without_node(scene):
    """While one of three nodes is down, every service that uses CouchDB starts anew."""
    node, services = scene.one_of("couchdb"), scene.rig.stack.replicas("ingest", "harvest")
    for part in (node, *services):
        part.kill()
    await scene.start(*services)

    async def is_ready():
        return await scene.api.failing("readiness") == set()

    await scene.expect(0, is_ready, f"the services do not become ready without {node.name}")
    await scene.linger()
    await scene.start(node)


async def move_shards(scene):
    """The ARCs' copies leave two nodes, where their files stay and answer, and then come back.
    The one true copy answers last, so whoever goes by the old map hears a stale majority."""
    names = scene.random.sample([erlang_name(number) for number in NODES], len(NODES))
    links, cluster = scene.rig.links["ingest", "couchdb"], scene.rig.couch_cluster
    for count in (2, 1):
        await asyncio.to_thread(_place_copies, cluster, names[:count])
    for _ in range(10):
        for link in links:
            link.hold = f"/_node/{names[0]}/".encode()
        await asyncio.sleep(0.4)
        for link in links:
            link.release()
    for count in (2, 3):
        await asyncio.to_thread(_place_copies, cluster, names[:count])


def _place_copies(cluster, names):
    """One step of a move: edits the shard map, then waits until the copies have caught up."""
    path = f"/_node/_local/_dbs/{_ARCS}"
    with cluster.client(cluster.nodes[0]) as couch:
        shard_map = couch.get(path).raise_for_status().json()
        [span] = shard_map["by_range"]
        shard_map |= {"by_range": {span: names}, "by_node": {name: [span] for name in names}}
        couch.put(path, json=shard_map).raise_for_status()
        for name in map(erlang_name, NODES):
            theirs = f"/_node/{name}/_dbs/{_ARCS}"
            wait_until(lambda at=theirs: couch.get(at).json()["by_range"] == {span: names})
        file = quote(f"shards/{span}/{_ARCS}{bytes(shard_map['shard_suffix']).decode()}", safe="")
        copies = [f"/_node/{name}/{file}" for name in names]
        held = [couch.get(f"{copy}/_all_docs").json()["rows"] for copy in copies]
        couch.post(f"/{_ARCS}/_sync_shards", json={}).raise_for_status()

        def have_caught_up():
            return all(_has(couch, copy, rows) for copy in copies for rows in held)

        wait_until(have_caught_up, every=0.2)


def _has(couch, copy, rows):
    """By generation, since a busy document soon forgets a revision."""
    own = couch.get(f"{copy}/_all_docs").json()["rows"]
    generations = {row["id"]: _generation(row) for row in own}
    return all(generations.get(row["id"], 0) >= _generation(row) for row in rows)


def _generation(row):
    return int(row["value"]["rev"].partition("-")[0])


FAULTS = {
    "empty-nats": Fault(empty_nats, {"nats"}),
    "repeat-messages": Fault(repeat_messages, {"nats"}),
    "restart-without-node": Fault(
        restart_without_node, {"couchdb", "ingest", "harvest"}, in_cluster
    ),
    "move-shards": Fault(move_shards, {"couchdb", ("ingest", "couchdb")}, in_cluster),
}
