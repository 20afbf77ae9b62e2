"""Manifests on loopback, with what an operator, cert-manager and a monitoring stack would add."""

import contextlib
import json
import ssl
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from arcdock.local.certificates import Authority, Pair
from tests.deployment.pods import Cluster
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.support.waiting import wait_until

RDI = "example"
SERVICES = ("ingest", "harvest", "gitsync")
# The token would be a number to NATS, if the manifest did not quote it.
PASSWORDS = {
    "couchdb": {"password": uuid.uuid4().hex, "cookie": uuid.uuid4().hex},
    "nats": {"token": "12e3" + uuid.uuid4().hex},
}


def crate(identifier):
    root = {"@id": "./", "@type": "Dataset", "identifier": identifier, "name": "Wheat"}
    return {"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": [root]}


def certificates(folder, names=()):
    """The secrets that hold certificates, each from a new CA."""

    def secret(pair):
        files = (pair.certificate, pair.key, pair.key.with_name("ca.crt"))
        return {file.name: file.read_text() for file in files}

    return {
        "gateway-tls": secret(Authority(folder / "public", "public").issue_server(names)),
        "internal-tls": secret(Authority(folder / "internal", "internal").issue_service()),
        "client-ca": {"ca.crt": Authority(folder / "clients").files.certificate.read_text()},
    }


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []  # Each with the name of its service.
        self.server = grpc.server(ThreadPoolExecutor(2))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, self.server)
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def Export(self, request, context):
        for resource in request.resource_spans:
            service = attributes(resource.resource)["service.name"]
            self.spans += [(service, s) for scope in resource.scope_spans for s in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


def attributes(holder):
    return {pair.key: pair.value.string_value for pair in holder.attributes}


class Site(Cluster):
    def __init__(self, path, manifests, gitlab, collector, replicas):
        settings = gitlab.settings | {"ARCDOCK_OTLP_ENDPOINT": collector.address}
        secrets = PASSWORDS | {"gitlab": {"token": settings.pop("ARCDOCK_GITLAB_TOKEN")}}
        super().__init__(path, manifests, secrets, replicas=replicas, settings=settings)
        self.gitlab, self.collector = gitlab, collector
        self.issue_certificates()

    def issue_certificates(self):
        self.authorities = self.path / f"authorities-{uuid.uuid4().hex[:8]}"
        self.replace_secrets(certificates(self.authorities, [p.ip for p in self.of("gateway")]))

    def client(self, gateway="gateway-0", *, issuer="clients", **options):
        context = ssl.create_default_context(cafile=self.authorities / "public/ca.crt")
        if issuer:
            files = Pair.at(self.path, uuid.uuid4().hex)
            Authority(self.authorities / issuer).issue_client(files, "harvester", [RDI])
            context.load_cert_chain(files.certificate, files.key)
        url = f"https://{self[gateway].ip}:8443"
        return httpx.Client(base_url=url, verify=context, timeout=60, trust_env=False, **options)

    def start(self):
        """The callers first and the stores last, so the replicas race to set both stores up."""
        for pod in self.of("gateway", *SERVICES):
            pod.start()
        for pod in self.of(*SERVICES):
            pod.process.wait_until(lambda pod=pod: pod.passes("startupProbe"))
        self.ready_without_stores = [
            p.name for p in self.of("ingest") if p.passes("readinessProbe")
        ]
        for pod in self.of("couchdb", "nats"):
            pod.start()
        for pod in self.pods.values():
            pod.process.wait_until_ready()
        for gateway in self.of("gateway"):
            self.wait_until_healthy(gateway.name)

    def wait_until_healthy(self, gateway="gateway-0"):
        everyone = {app: len(self.of(app)) for app in SERVICES}
        if max(everyone.values()) > 1:
            wait_until(lambda: self.healthy_replicas(gateway) == everyone, every=0.2)
        with self.client(gateway) as api:
            wait_until(lambda: api.get("/v3/health").is_success)

    def samples(self, pod, prefix=""):
        """Without the comments, by which the parser would rename Envoy's counters."""
        lines = self[pod].http("metrics", "/metrics").raise_for_status().text.splitlines()
        text = "\n".join(line for line in lines if line.startswith(prefix) and line[:1] != "#")
        return [s for family in text_string_to_metric_families(text) for s in family.samples]

    def healthy_replicas(self, gateway="gateway-0"):
        samples = self.samples(gateway, "envoy_cluster_membership_healthy")
        counts = {sample.labels["envoy_cluster_name"]: sample.value for sample in samples}
        return {app: counts[app] for app in SERVICES}

    def logged(self, *apps):
        """Each JSON line. gRPC's own library writes a few others."""
        texts = (pod.process.log.read_text() for pod in self.of(*apps))
        lines = (line for text in texts for line in text.split("\n")[:-1])
        return [json.loads(line) for line in lines if line.startswith("{")]


def open_harvest(api, **fields):
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    reply = api.post("/v3/harvests", json={"rdi": RDI, **fields}, headers=headers)
    assert reply.is_success, reply.text
    return reply.json()["harvest_id"]


def synced(api, arc_id):
    def state():
        sync = api.get(f"/v3/arcs/{arc_id}").raise_for_status().json()["sync"]
        return sync["state"] == "SYNCED" and sync

    return wait_until(state, every=0.1)


@contextlib.contextmanager
def prepared(path, manifests, **replicas):
    """A site that is yet to be started."""
    collector = Collector()
    try:
        with (
            running_gitlab(path / "gitlab") as gitlab,
            contextlib.closing(Site(path, manifests, gitlab, collector, replicas)) as site,
        ):
            yield site
    finally:
        collector.server.stop(None)
