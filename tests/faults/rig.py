"""The real stack, with a proxy on each link that a fault can strike."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass

from arcdock.local.stack import KINDS, SERVICES, StackOptions
from tests.faults.checker import Repositories
from tests.faults.clusters import CouchCluster, NatsCluster
from tests.faults.proxies import Proxy
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.support.stacks import StackUnderTest
from tests.support.waiting import wait_until

# Only waits are shortened. With this retry time, the longest pause between two tries is 3 s.
_SETTINGS = {
    "ARCDOCK_SWEEP_SECONDS": "1",
    "ARCDOCK_UPKEEP_SECONDS": "2",
    "ARCDOCK_SYNC_RETRY_SECONDS": "0.1",
}


@dataclass(frozen=True)
class Layout:
    # Three nodes each of CouchDB and NATS, and two replicas of ingest and harvest.
    clustered: bool = False
    gitlab: bool = False

    def __str__(self):
        return f"{'cluster' if self.clustered else 'single'}+{'gitlab' if self.gitlab else 'disk'}"


class Rig:
    """There are always two replicas of gitsync, so that one can overtake the other."""

    def __init__(self, path, layout):
        self.path = path
        self.layout = layout
        self.gitlab = None
        self.couch_cluster = None
        self.repositories = Repositories(self._repository_of)

    async def start(self, held):
        layout = self.layout
        settings = dict(_SETTINGS)
        if layout.gitlab:
            self.gitlab = held.enter_context(running_gitlab(self.path / "gitlab"))
            settings |= self.gitlab.settings
        options = StackOptions(
            replicas=2 if layout.clustered else 1,
            gitsync_replicas=2,
            sync_workers=1,
            settings=settings,
            restart=False,
            only=(*SERVICES, "gateway") if layout.clustered else KINDS,
        )
        self.stack = stack = StackUnderTest(self.path / "stack", options)
        held.callback(stack.kill)
        self.couch_nodes, self.nats_nodes = [stack["couchdb"]], [stack["nats"]]
        if layout.clustered:
            await self._start_clusters(held)

        async def proxy_to(parts):
            return held.enter_context(closing(await Proxy(part.port for part in parts).start()))

        self.front = await proxy_to([stack["gateway"]])
        # Each replica prefers another node, so that racing writes meet different coordinators.
        self.couch_links = []
        for number, part in enumerate(stack.replicas("ingest", "harvest")):
            self.couch_links.append(await proxy_to(_rotated(self.couch_nodes, number)))
            part.environment["ARCDOCK_COUCHDB_URL"] = self.couch_links[-1].url
        self.ingest_links = {}
        for number, part in enumerate(stack.replicas("gitsync")):
            self.ingest_links[part] = await proxy_to(_rotated(stack.replicas("ingest"), number))
            part.environment["ARCDOCK_INGEST_ADDRESS"] = self.ingest_links[part].address
        await asyncio.to_thread(stack.start)
        await asyncio.to_thread(wait_until, stack.is_healthy, 120, 0.2)

    @property
    def nats_urls(self):
        return [f"nats://{node.address}" for node in self.nats_nodes]

    def nats_folder(self, node):
        return node.log.parent.parent / "nats/jetstream"

    async def _start_clusters(self, held):
        stack = self.stack
        couch = CouchCluster(self.path / "couchdb", stack.couchdb_password)
        nats = NatsCluster(self.path / "nats", stack.nats_token)
        for cluster in (nats, couch):
            await asyncio.to_thread(held.enter_context(closing(cluster)).start)
        self.couch_cluster, self.couch_nodes, self.nats_nodes = couch, couch.nodes, nats.nodes
        for part in stack.replicas(*SERVICES):
            part.environment["ARCDOCK_NATS_URLS"] = ",".join(self.nats_urls)
            part.environment["ARCDOCK_NATS_REPLICAS"] = "3"

    def _repository_of(self, arc_id):
        on_gitlab = self.gitlab and self.gitlab.repository_of(arc_id)
        return on_gitlab or self.stack.git_dir / f"{arc_id}.git"


@asynccontextmanager
async def running_rig(path, layout):
    rig = Rig(path, layout)
    async with AsyncExitStack() as held:
        await rig.start(held)
        yield rig


def _rotated(items, steps):
    steps %= len(items)
    return items[steps:] + items[:steps]
