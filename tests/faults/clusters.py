"""Three CouchDB nodes and three NATS servers on loopback, as parts that can be killed."""

import json
from itertools import permutations
from typing import NamedTuple

import httpx

from arcdock.local.folder import DataFolder
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from arcdock.local.stores import COUCHDB_USER, couchdb_part, nats_part

NODES = (1, 2, 3)


class Route(NamedTuple):
    """One node calls another at `host` and `port`, where a proxy must lead on to `target`."""

    caller: Part
    callee: Part
    host: str
    port: int
    target: str


class Cluster:
    def __init__(self, path):
        self.nodes = []
        self.routes = []
        self._ports = Ports()
        self._folders = [DataFolder(path / str(number)) for number in NODES]

    def start(self):
        for node in self.nodes:
            node.start(wait=False)
        for node in self.nodes:
            node.wait_until_ready()

    def close(self):
        for node in self.nodes:
            node.kill()
        for held in (self._ports, *self._folders):
            held.close()


class CouchCluster(Cluster):
    """Each node is the local stack's CouchDB with a name, and every database has three copies.

    Without epmd, an Erlang node looks for the others on the port on which it listens itself. So
    nodes with one port meet directly, and nodes with their own ports only through `routes`.
    """

    def __init__(self, path, password, *, proxied=False):
        super().__init__(path)
        self._password = password
        ports = [self._ports.reserve() for _ in NODES] if proxied else [self._ports.reserve()] * 3
        for number, folder, port in zip(NODES, self._folders, ports, strict=True):
            node = couchdb_part(folder, self._ports.reserve(), password)
            node.name = f"couchdb-{number}"
            (folder.path / "couchdb/cluster.ini").write_text(
                "[couchdb]\nsingle_node = false\n[cluster]\nn = 3\n"
            )
            node.command += [
                *("cluster.ini", "-name", erlang_name(number), "-setcookie", password),
                *("-start_epmd", "false", "-erl_epmd_port", str(port)),
                *("-kernel", "inet_dist_use_interface", f"{{{_host(number).replace('.', ',')}}}"),
            ]
            self.nodes.append(node)
        for a, b in permutations(range(len(NODES)), 2) if proxied else ():
            host = _host(NODES[b])
            self.routes.append(
                Route(self.nodes[a], self.nodes[b], host, ports[a], f"{host}:{ports[b]}")
            )

    def client(self, node):
        auth = (COUCHDB_USER, self._password)
        return httpx.Client(
            base_url=f"http://{node.address}", auth=auth, verify=False, timeout=60, trust_env=False
        )

    def start(self):
        super().start()
        with self.client(self.nodes[0]) as first:
            for number in NODES[1:]:
                first.put(f"/_node/_local/_nodes/{erlang_name(number)}", json={}).raise_for_status()
        self.wait_until_joined()

    def wait_until_joined(self):
        for node in self.nodes:
            with self.client(node) as client:
                node.wait_until(lambda: _sees_all(client.get("/_membership").json()))


class NatsCluster(Cluster):
    """The servers meet only through `routes`, and tell nobody of a way round them."""

    def __init__(self, path, token):
        super().__init__(path)
        reserve = self._ports.reserve
        self.nodes = [nats_part(folder, reserve(), token) for folder in self._folders]
        listening = {node: f"{HOST}:{reserve()}" for node in self.nodes}
        self.routes = [
            Route(caller, callee, HOST, reserve(), listening[callee])
            for caller, callee in permutations(self.nodes, 2)
        ]
        for number, folder, node in zip(NODES, self._folders, self.nodes, strict=True):
            node.name = f"nats-{number}"
            routes = [f"nats://{HOST}:{way.port}" for way in self.routes if way.caller is node]
            cluster = {
                "name": "arcdock",
                "listen": listening[node],
                "routes": routes,
                "advertise": f"{HOST}:{reserve()}",
                "no_advertise": True,
            }
            with (folder.path / "nats/nats.conf").open("a") as settings:
                settings.write(f"server_name: {node.name}\ncluster: {json.dumps(cluster)}\n")


def erlang_name(number):
    return f"node{number}@{_host(number)}"


def _host(number):
    return f"127.0.0.{number + 1}"


def _sees_all(membership):
    return all(len(membership.get(key, ())) == len(NODES) for key in ("all_nodes", "cluster_nodes"))
