"""The store on three CouchDB nodes, in states that the long run meets only by chance."""

import asyncio
import contextlib
import itertools
import uuid

import pytest
from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.arcs.model.erasing import erased
from arcdock.ingest.arcs.model.revising import Content, revised
from arcdock.ingest.arcs.model.uploading import HarvestContext, Upload
from arcdock.ingest.arcs.use_cases.ingestion import Ingestion
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import SystemClock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import DuplicateArcError, UnavailableError
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.rdis import KnownRdis
from arcdock.settings.shared import CouchSettings
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from arcdock.store.revisions import Copy
from tests.faults.clusters import CouchCluster
from tests.faults.history import version_in
from tests.faults.traffic import crate_of
from tests.ingest.fakes import FakeAnnouncer
from tests.support.files import files_with
from tests.support.waiting import eventually, wait_until

PASSWORD = uuid.uuid4().hex
clock = SystemClock()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(CouchCluster(tmp_path_factory.mktemp("cluster"), PASSWORD)) as nodes:
        nodes.start()
        for node in nodes.nodes:
            with nodes.client(node) as client:
                # Nodes pass on what others missed only after this many milliseconds.
                for name in ("sync_delay", "sync_frequency"):
                    client.put(f"/_node/_local/_config/mem3/{name}", json="600000")
        yield nodes


class Replica:
    def __init__(self, node, prefix, folder):
        url = f"http://{node.address}"
        settings = CouchSettings(couchdb_url=url, couchdb_password=PASSWORD, couchdb_prefix=prefix)
        folder.mkdir()
        self.couch = Couch(settings)
        self.database = Database(self.couch, "arcs")
        self.store = Documents(self.database, ARC_DOCUMENTS, folder)
        self.index = MirroredArcIndex(self.store)

    def ingestion(self, upload_clock):
        outbox = Outbox(self.store, self.index, FakeAnnouncer(), clock)
        return Ingestion(self.store, outbox, KnownRdis(frozenset()), upload_clock)

    async def upload(self, identifier, version, harvest_id=None):
        harvest = HarvestContext(harvest_id, retrying=True) if harvest_id else None
        content = Content.of(crate_of(identifier, version))
        upload = Upload("edal", identifier, content, clock(), harvest)
        return await self.store.change(arc_id_of(identifier, "edal"), upload.apply)

    async def read(self, identifier):
        [(arc, crate)] = await self.store.with_attachments([arc_id_of(identifier, "edal")])
        return arc, version_in(crate)


@pytest.fixture
async def replicas(cluster, tmp_path):
    prefix = f"test-{uuid.uuid4().hex}"
    made = [Replica(node, prefix, tmp_path / node.name) for node in cluster.nodes]
    for replica in made:
        await replica.store.refresh()
    yield made
    for replica in made:
        replica.store.close()
        await replica.couch.aclose()


@contextlib.contextmanager
def missing_writes(cluster, node):
    """A node in maintenance takes no part in requests."""
    path = "/_node/_local/_config/couchdb/maintenance_mode"
    with cluster.client(node) as client:
        client.put(path, json="true").raise_for_status()
        try:
            yield
        finally:
            client.put(path, json="false").raise_for_status()


async def test_a_count_shows_each_acknowledged_upload_whichever_node_lags(cluster, replicas):
    for number, node in enumerate(cluster.nodes):
        with missing_writes(cluster, node):
            await replicas[number - 1].upload(f"arc-{2 * number}", 0, "harvest")
        for replica in replicas:
            assert (await replica.index.tally("harvest")).new == number + 1


async def test_an_upload_through_a_stale_replica_and_a_lagging_node_reads_back(cluster, replicas):
    stale, busy, _ = replicas
    await stale.upload("arc-0", 0)
    with missing_writes(cluster, cluster.nodes[0]):
        for version in (1, 2, 3):
            await busy.upload("arc-0", version)
    await stale.upload("arc-0", 4, "harvest")
    arc, version = await busy.read("arc-0")
    assert (arc.revision, version) == (5, 4)


async def test_a_node_that_missed_more_revisions_than_are_kept_changes_nothing(cluster, replicas):
    await replicas[0].upload("arc-0", 0)
    with missing_writes(cluster, cluster.nodes[0]):
        for version in range(1, 15):
            await replicas[1].upload("arc-0", version)
    for replica in replicas:
        arc, version = await replica.read("arc-0")
        assert (arc.revision, version) == (15, 14)


@pytest.mark.parametrize("away", range(3))
async def test_arcs_that_a_node_has_never_seen_can_be_changed(cluster, replicas, away):
    replica, names = replicas[0], [f"arc-{2 * number}" for number in range(30)]
    with missing_writes(cluster, cluster.nodes[away]):
        await asyncio.gather(*(replica.upload(name, 0) for name in names))
    await asyncio.gather(*(replica.upload(name, 1, "harvest") for name in names))
    for name in names:
        arc, version = await replica.read(name)
        assert (arc.revision, version) == (2, 1)
    assert (await replica.index.tally("harvest")).changed == len(names)


@pytest.mark.parametrize("cluster_is_new", [False, True])
async def test_withdrawing_a_write_spares_the_same_write_on_other_nodes(
    cluster, replicas, cluster_is_new
):
    """The first node takes two tries alone. The others then take one that equals the first."""
    store, database = replicas[0].store, replicas[0].database
    arc_id, write, tries = arc_id_of("arc-0", "edal"), database.write, itertools.count(1)
    await replicas[0].upload("arc-0", 0)
    first, *others = cluster.nodes
    if cluster_is_new:  # The replica last read the shard map when there was one node.
        database._copies, database._ranges = [Copy(database.name)], {}

    async def write_and_swap_nodes(revisions):
        rows = await write(revisions)
        if next(tries) == 2:
            away.close()
            away.enter_context(missing_writes(cluster, first))
        return rows

    database.write = write_and_swap_nodes
    with contextlib.ExitStack() as away:
        for node in others:
            away.enter_context(missing_writes(cluster, node))
        await store.change(arc_id, lambda arc: Edit(None, replace(arc, name="Renamed")))
    await database.repair(arc_id)
    for replica in replicas:
        assert (await replica.store.get(arc_id)).name == "Renamed"


async def test_an_upload_that_is_applied_twice_keeps_its_crate(replicas):
    """That happens if others build on its write before a quorum has it."""
    store, arc_id = replicas[0].store, arc_id_of("arc-0", "edal")
    await replicas[0].upload("arc-0", 0)
    first = await store.get(arc_id)
    await replicas[0].upload("arc-0", 1)
    content = Content.of(crate_of("arc-0", 0))

    def again(arc):
        return Edit(None, revised(arc, content, first.last_changed, first.origin), content.utf8)

    await store.change(arc_id, again)
    await replicas[0].upload("arc-0", 2)
    [(arc, attachment)] = await store.with_named_attachments([arc_id])
    assert [version_in(attachment(one.attachment)) for one in arc.revisions] == [0, 1, 0, 2]


async def test_identical_racing_uploads_make_one_revision_and_lose_no_count(replicas):
    first, second, third = replicas
    for name in (f"arc-{2 * number}" for number in range(10)):
        told = await asyncio.gather(first.upload(name, 0), second.upload(name, 0))
        assert [accepted.outcome for accepted in told].count("new") <= 1
        await asyncio.gather(*(each.upload(name, 1, f"h{n}") for n, each in enumerate(replicas)))
        arc, version = await third.read(name)
        assert (arc.revision, version, len(arc.events), len(arc.marks)) == (2, 1, 2, 3)


@pytest.mark.parametrize("loser_began_first", [True, False])
@pytest.mark.parametrize("is_new", [True, False])
async def test_of_racing_uploads_into_one_harvest_one_is_taken_and_its_content_stays(
    cluster, replicas, is_new, loser_began_first
):
    winner, _, loser = replicas
    if not is_new:
        await winner.upload("arc-0", 0)
    times = sorted([clock(), clock()], reverse=loser_began_first)
    won, lost = (
        Upload("edal", "arc-0", Content.of(crate_of("arc-0", version)), at, HarvestContext("h"))
        for version, at in enumerate(times, 1)
    )
    write = loser.database.write

    async def write_too_late(revisions):
        """The rival reaches two nodes first, so this reaches only the third."""
        loser.database.write = write
        with missing_writes(cluster, cluster.nodes[2]):
            await winner.store.change(won.arc_id, won.apply)
        return await write(revisions)

    loser.database.write = write_too_late
    with pytest.raises(DuplicateArcError):
        await loser.store.change(lost.arc_id, lost.apply)
    for replica in replicas:
        await replica.database.repair(won.arc_id)
        arc, version = await replica.read("arc-0")
        assert (version, arc.marks["h"].at) == (1, won.at)


async def test_a_racer_that_crashes_neither_replaces_the_acknowledged_one_nor_succeeds_later(
    cluster, replicas
):
    winner, _, loser = replicas
    harvest = HarvestContext("h", retrying=True)

    async def submit(replica, version):
        ingestion = replica.ingestion(clock)
        crates = [Submission(crate_of("arc-0", version))]
        return (await ingestion.submit_harvested(OPERATOR, "edal", harvest, crates))[0]

    write = loser.database.write

    async def write_too_late_and_crash(revisions):
        loser.database.write = write
        with missing_writes(cluster, cluster.nodes[2]):
            assert (await submit(winner, 1)).outcome == "new"
        await write(revisions)
        raise SystemError

    loser.database.write = write_too_late_and_crash
    with pytest.raises(SystemError):
        await submit(loser, 2)
    await loser.database.repair(arc_id_of("arc-0", "edal"))
    assert isinstance((await submit(loser, 2)).error.as_error(), DuplicateArcError)
    for replica in replicas:
        arc, version = await replica.read("arc-0")
        assert (version, len(arc.revisions)) == (1, 1)


def move_shard(cluster, name, places):
    """Leaves the database's one shard on the nodes at those places, which must hold its data."""
    path = f"/_node/_local/_dbs/{name}"
    with cluster.client(cluster.nodes[0]) as client:
        shard_map, names = client.get(path).json(), client.get("/_membership").json()["all_nodes"]
        [shard], nodes = shard_map["by_range"], [sorted(names)[place] for place in places]
        shard_map |= {"by_range": {shard: nodes}, "by_node": {node: [shard] for node in nodes}}
        client.put(path, json=shard_map).raise_for_status()
    for node in cluster.nodes:
        with cluster.client(node) as client:
            wait_until(
                lambda: sorted(client.get(f"/{name}/_shards").json()["shards"][shard]) == nodes
            )


async def test_a_count_follows_shards_that_were_moved(cluster, replicas, tmp_path):
    await replicas[2].upload("arc-0", 0, "harvest")
    await replicas[2].database.repair(arc_id_of("arc-0", "edal"))
    move_shard(cluster, replicas[0].database.name, [0, 1])
    reader = Replica(cluster.nodes[0], replicas[0].couch.prefix, tmp_path / "reader")
    async with contextlib.aclosing(reader.couch):
        with contextlib.closing(reader.store):
            assert (await reader.index.tally("harvest")).new == 1
            move_shard(cluster, reader.database.name, [2])
            await reader.upload("arc-2", 0, "harvest")
            assert (await reader.index.tally("harvest")).new == 2
            assert await reader.store.is_replicated()  # Copies may be added before its next write.


async def test_a_stored_arc_that_the_nodes_hide_for_a_moment_is_not_absent(replicas):
    replica, hidden = replicas[0], iter([True, True])
    await replica.upload("arc-0", 0)
    read = replica.database.read

    async def read_hiding(ids, **options):
        return {id: [] for id in ids} if next(hidden, False) else await read(ids, **options)

    replica.database.read = read_hiding
    assert (await replica.store.get(arc_id_of("arc-0", "edal"))).revision == 1
    assert await replica.store.get(arc_id_of("arc-2", "edal")) is None


async def test_a_replica_starts_while_a_node_is_down(cluster, replicas, tmp_path):
    await replicas[0].upload("arc-0", 0)
    cluster.nodes[2].kill()
    restarted = Replica(cluster.nodes[0], replicas[0].couch.prefix, tmp_path / "restarted")
    async with contextlib.aclosing(restarted.couch):
        with contextlib.closing(restarted.store):
            assert [counts.active for counts in await restarted.index.counts(None)] == [1]
            assert await restarted.database.is_up()
    cluster.nodes[2].start()
    cluster.wait_until_joined()


async def test_one_node_alone_acknowledges_nothing_and_says_so(cluster, replicas):
    lone = replicas[0]
    arc = (await lone.upload("arc-0", 0)).arc
    for node in cluster.nodes[1:]:
        node.kill()

    async def is_down():
        try:
            return not await lone.database.is_up()
        except UnavailableError as error:
            return "nodes are away" in str(error)

    await eventually(is_down)
    with pytest.raises(UnavailableError):
        await lone.store.change("once", lambda held: Edit(None, None if held else arc))
    with pytest.raises(UnavailableError):
        await lone.index.tally("harvest")
    for read in (lone.store.get(arc.arc_id), lone.read("arc-0")):
        with pytest.raises(UnavailableError):
            await read
    with pytest.raises(UnavailableError):
        await lone.store.change(arc.arc_id, Edit)

    read_alone = lone.database.read

    def rejoin():
        for node in cluster.nodes[1:]:
            node.start()
        cluster.wait_until_joined()

    async def read_and_rejoin(*arguments, **options):
        stale = await read_alone(*arguments, **options)
        rejoin()
        return stale

    lone.database.read = read_and_rejoin
    with pytest.raises(UnavailableError):
        await lone.store.get(arc.arc_id)
    rejoin()  # The store refuses before it reads, and the next test needs all nodes.


async def test_a_compaction_waits_for_a_node_that_is_down(cluster, replicas):
    store, away, secret = replicas[0].store, cluster.nodes[2], f"Erika-{uuid.uuid4().hex}"
    arc_id = (await replicas[0].upload(secret, 0)).arc.arc_id
    folders = [folder.path / "couchdb/data/shards" for folder in cluster._folders]
    await eventually(lambda: asyncio.to_thread(files_with, secret.encode(), folders[2]))
    away.kill()
    try:
        await store.change(arc_id, lambda arc: Edit(None, erased(arc, None, "Why", clock())))
        with pytest.raises(UnavailableError, match=r"node .* cannot be reached"):
            await store.compact()
    finally:
        await asyncio.to_thread(away.start)
        cluster.wait_until_joined()
    await store.compact()
    assert not files_with(secret.encode(), *folders)


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("versions", [(1, 1), (1, 2)])
async def test_replicas_whose_clocks_give_the_same_time_tell_their_uploads_apart(
    replicas, versions, at_once
):
    now = clock()

    async def upload(replica, version):
        ingestion = replica.ingestion(lambda: now)
        with contextlib.suppress(UnavailableError):
            return (await ingestion.upload(OPERATOR, "edal", crate_of("arc-0", version))).outcome

    uploads = map(upload, replicas, versions)
    told = await asyncio.gather(*uploads) if at_once else [await one for one in uploads]
    _, stored = await replicas[2].read("arc-0")
    assert [version for version, outcome in zip(versions, told, strict=True) if outcome] in (
        [[stored], []] if at_once else [[stored]]
    )
