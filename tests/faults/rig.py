"""The real stack, with a proxy on each link between two of its parts."""

import asyncio
import json
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass

from arcdock.local.certificates import Authority
from arcdock.local.stack import KINDS, SERVICES, StackOptions
from tests.faults.api import PATIENCE
from tests.faults.checker import Repositories
from tests.faults.clusters import CouchCluster, NatsCluster
from tests.faults.proxies import Proxy
from tests.faults.rdis import RDIS
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.support.processes import ARCDOCK, environment
from tests.support.stacks import StackUnderTest
from tests.support.waiting import wait_until

# Only waits are shortened, and all clients share one address. With this retry time, the longest
# pause between two tries is 3 s.
_SETTINGS = {
    "ARCDOCK_SWEEP_SECONDS": "1",
    "ARCDOCK_UPKEEP_SECONDS": "2",
    "ARCDOCK_CATALOG_SECONDS": "2",
    "ARCDOCK_PUBLIC_RATE": "10000",
    "ARCDOCK_SYNC_RETRY_SECONDS": "0.1",
    "ARCDOCK_GITLAB_TIMEOUT_SECONDS": "5",
}


@dataclass(frozen=True)
class Layout:
    # Three nodes each of CouchDB and NATS, and two replicas of ingest and harvest.
    clustered: bool = False
    gitlab: bool = False
    tls: bool = False

    def __str__(self):
        words = ["cluster" if self.clustered else "single", "gitlab" if self.gitlab else "disk"]
        return "+".join(words + ["tls"] * self.tls)


class Rig:
    """There are always two replicas of gitsync, so that one can overtake the other.

    `links` has the proxies from one kind of part to another: `links["harvest", "ingest"]`.
    `commands` replaces the command of a kind of service, or with "cli" the `arcdock` command.
    """

    def __init__(self, path, layout, held, commands):
        self.path = path
        self.layout = layout
        self.gitlab = self.couch_cluster = self.nats_cluster = self.certificate = None
        self.links = defaultdict(list)
        self.repositories = Repositories(self.repository_of)
        self._held = held
        self._arcdock = commands.get("cli", [ARCDOCK])
        self.catalogs, rdis = path / "catalogs", path / "rdis.yaml"
        self.catalogs.mkdir(parents=True)
        rdis.write_text(json.dumps(RDIS))
        files = {"ARCDOCK_CATALOG_DIR": str(self.catalogs), "ARCDOCK_RDIS_FILE": str(rdis)}
        options = StackOptions(
            replicas=2 if layout.clustered else 1,
            gitsync_replicas=2,
            sync_workers=1,
            settings=_SETTINGS | files,
            restart=False,
            only=(*SERVICES, "gateway") if layout.clustered else KINDS,
            tls_dir=Authority(path / "tls").issue_server().key.parent if layout.tls else None,
        )
        self.stack = StackUnderTest(path / "stack", options)
        held.callback(self.stack.kill)
        for kind, command in commands.items():
            for part in self.stack.replicas(kind):
                part.command = command

    async def start(self):
        if self.layout.clustered:
            await self._start_clusters()
        if self.layout.gitlab:
            await self._start_gitlab()
        await self._link_services()
        front = await self._link("client", "gateway", [self.stack["gateway"].address])
        self.url = f"{'https' if self.layout.tls else 'http'}://{front.address}"
        if self.layout.tls:
            self.certificate = self.stack.certificate("traffic", "*")
        await asyncio.to_thread(self.stack.start)
        await asyncio.to_thread(wait_until, self.stack.is_healthy, 120, 0.2)

    def parts(self, kind):
        cluster = {"couchdb": self.couch_cluster, "nats": self.nats_cluster}.get(kind)
        return cluster.nodes if cluster else self.stack.replicas(kind)

    def repository_of(self, arc_id):
        on_gitlab = self.gitlab and self.gitlab.repository_of(arc_id)
        return on_gitlab or self.stack.git_dir / f"{arc_id}.git"

    def attachments_of(self, arc_id):
        cluster = self.couch_cluster
        with cluster.client(cluster.nodes[0]) if cluster else self.stack.couch_client() as couch:
            return len(couch.get(f"/arcdock_arcs/{arc_id}").json().get("_attachments", ()))

    async def pull(self, website, rdi, *options):
        """Runs `arcdock pull`, and gives its report unless it fails. Cancelling kills it."""
        words = ["pull", website.sitemap, "--rdi", rdi, "--url", self.url, "--rate", "1000"]
        if files := self.certificate:
            words += ["--cert", files.certificate, "--key", files.key]
            words += ["--cacert", self.stack.tls_dir / "ca.crt"]
        with (self.path / "pull.log").open("ab") as log:
            command = await asyncio.create_subprocess_exec(
                *(*self._arcdock, *words, "--json", *options),
                env=environment(),
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        try:
            report, _ = await asyncio.wait_for(command.communicate(), PATIENCE)
        finally:
            if command.returncode is None:
                command.kill()
            await command.communicate()
        return None if command.returncode else json.loads(report)

    async def _link(self, caller_kind, callee_kind, targets, caller=None, *at):
        proxy = self._held.enter_context(closing(await Proxy(targets, caller).start(*at)))
        self.links[caller_kind, callee_kind].append(proxy)
        return proxy

    async def _link_services(self):
        async def to_each(kind, part, callee):
            targets = [[other.address] for other in self.parts(callee)]
            return [(await self._link(kind, callee, one, part)).address for one in targets]

        async def to_any(kind, part, callee, number):
            """Like a load balancer. Each caller prefers another, so that racing writes differ."""
            targets = [other.address for other in self.parts(callee)]
            first = number % len(targets)
            return (await self._link(kind, callee, targets[first:] + targets[:first], part)).address

        gateway = self.stack["gateway"]
        for kind in SERVICES:
            endpoints = await to_each("gateway", gateway, kind)
            _set(gateway, f"{kind}_endpoints", ",".join(endpoints))
        callers = [(kind, part) for kind in SERVICES for part in self.parts(kind)]
        for number, (kind, part) in enumerate(callers):
            servers = await to_each(kind, part, "nats")
            _set(part, "nats_urls", ",".join(f"nats://{address}" for address in servers))
            _set(part, "nats_replicas", len(servers))
            if kind == "gitsync":
                _set(part, "ingest_address", await to_any(kind, part, "ingest", number))
            else:
                _set(part, "couchdb_url", f"http://{await to_any(kind, part, 'couchdb', number)}")
            for callee in {"harvest": ("ingest", "gitsync"), "ingest": ("gitsync",)}.get(kind, ()):
                addresses = await to_each(kind, part, callee)
                _set(part, f"{callee}_address", f"ipv4:{','.join(addresses)}")

    async def _start_gitlab(self):
        self.gitlab = self._held.enter_context(running_gitlab(self.path / "gitlab"))
        link = await self._link("gitsync", "gitlab", [self.gitlab.url.removeprefix("https://")])
        for part in self.parts("gitsync"):
            part.environment |= self.gitlab.settings
            _set(part, "gitlab_url", f"https://{link.address}")

    async def _start_clusters(self):
        stack = self.stack
        self.couch_cluster = CouchCluster(
            self.path / "couchdb", stack.couchdb_password, proxied=True
        )
        self.nats_cluster = NatsCluster(self.path / "nats", stack.nats_token)
        for kind, cluster in (("nats", self.nats_cluster), ("couchdb", self.couch_cluster)):
            self._held.enter_context(closing(cluster))
            for way in cluster.routes:
                await self._link(kind, kind, [way.target], way.caller, way.host, way.port)
            await asyncio.to_thread(cluster.start)


@asynccontextmanager
async def running_rig(path, layout, commands=()):
    async with AsyncExitStack() as held:
        rig = Rig(path, layout, held, dict(commands))
        await rig.start()
        yield rig


def _set(part, setting, value):
    part.environment[f"ARCDOCK_{setting.upper()}"] = str(value)
