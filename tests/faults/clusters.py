"""Three CouchDB nodes and three NATS servers on loopback, as parts that can be killed."""

import httpx

from arcdock.local.folder import DataFolder
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from arcdock.local.stores import COUCHDB_USER, couchdb_part, nats_part

NODES = (1, 2, 3)


class Cluster:
    def __init__(self, path):
        self.nodes = []
        self._path = path
        self._helpers = []
        self._ports = Ports()
        self._folders = [DataFolder(path / str(number)) for number in NODES]

    def start(self):
        for group in (self._helpers, self.nodes):
            for part in group:
                part.start(wait=False)
            for part in group:
                part.wait_until_ready()

    def close(self):
        for part in (*self.nodes, *self._helpers):
            part.kill()
        for held in (self._ports, *self._folders):
            held.close()


class CouchCluster(Cluster):
    """Each node is the local stack's CouchDB with a name, and every database has three copies."""

    def __init__(self, path, password):
        super().__init__(path)
        self._password = password
        registry_port = self._ports.reserve()
        for number, folder in zip(NODES, self._folders, strict=True):
            node = couchdb_part(folder, self._ports.reserve(), password)
            node.name = f"couchdb-{number}"
            (folder.path / "couchdb/cluster.ini").write_text(
                "[couchdb]\nsingle_node = false\n[cluster]\nn = 3\n"
            )
            node.command += [
                *("cluster.ini", "-name", _erlang_name(number), "-setcookie", password),
                *("-start_epmd", "false", "-kernel", "inet_dist_use_interface", "{127,0,0,1}"),
            ]
            node.environment["ERL_EPMD_PORT"] = str(registry_port)
            self.nodes.append(node)
        epmd = f"{node.environment['BINDIR']}/epmd"
        command = [epmd, "-address", HOST, "-port", str(registry_port)]
        self._helpers.append(Part("epmd", command, port=registry_port, logs=path))

    def client(self, node):
        auth = (COUCHDB_USER, self._password)
        return httpx.Client(
            base_url=f"http://{node.address}", auth=auth, verify=False, timeout=60, trust_env=False
        )

    def start(self):
        super().start()
        with self.client(self.nodes[0]) as first:
            for number in NODES[1:]:
                first.put(
                    f"/_node/_local/_nodes/{_erlang_name(number)}", json={}
                ).raise_for_status()
        self.wait_until_joined()

    def wait_until_joined(self):
        for node in self.nodes:
            with self.client(node) as client:
                node.wait_until(lambda: _sees_all(client.get("/_membership").json()))


class NatsCluster(Cluster):
    def __init__(self, path, token):
        super().__init__(path)
        ports = [self._ports.reserve() for _ in NODES]
        routes = ", ".join(f'"nats://{HOST}:{port}"' for port in ports)
        for number, folder, port in zip(NODES, self._folders, ports, strict=True):
            node = nats_part(folder, self._ports.reserve(), token)
            node.name = f"nats-{number}"
            with (folder.path / "nats/nats.conf").open("a") as settings:
                settings.write(
                    f"server_name: {node.name}\n"
                    f'cluster {{ name: arcdock, listen: "{HOST}:{port}", routes: [{routes}] }}\n'
                )
            self.nodes.append(node)


def _erlang_name(number):
    return f"node{number}@{HOST}"


def _sees_all(membership):
    return all(len(membership.get(key, ())) == len(NODES) for key in ("all_nodes", "cluster_nodes"))
