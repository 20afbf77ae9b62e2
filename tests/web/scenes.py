"""Puts a stack into the states that the page shows."""

import json

from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc
from tests.support.stacks import running

COMMIT = "0123456789abcdef0123456789abcdef01234567"


def running_without_syncs(path, source):
    """Its syncs wait, so that a test decides how each ends."""
    return running(path, sync_workers=0, settings={"ARCDOCK_SOURCES": json.dumps([source])})


def crate(identifier, name="A field trial", **fields):
    root = {"@id": "./", "@type": "Dataset", "identifier": identifier, "name": name, **fields}
    return {"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": [root]}


class Scene:
    """One RDI on a stack whose syncs wait, so that the test says when and how each ends."""

    def __init__(self, stack, client, rdi):
        self.stack, self.client, self.rdi = stack, client, rdi

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def post(self, path, **options):
        return self.client.post(path, **options).raise_for_status().json()

    def arc_id(self, identifier):
        return arc_id_of(identifier, self.rdi)

    def arc(self, identifier):
        return self.get(f"/v3/arcs/{self.arc_id(identifier)}")

    def items(self, kind):
        listed = self.get("/v3/status")["attention"]
        return [item for item in listed if (item["rdi"], item["kind"]) == (self.rdi, kind)]

    def open(self, **fields):
        return self.post("/v3/harvests", json={"rdi": self.rdi, **fields})["harvest_id"]

    def send(self, harvest_id, lines):
        content = "\n".join(map(json.dumps, lines))
        headers = {"content-type": "application/x-ndjson"}
        self.post(f"/v3/harvests/{harvest_id}/batch", content=content, headers=headers)

    def harvest(self, lines, **fields):
        harvest_id = self.open(**fields)
        self.send(harvest_id, lines)
        self.post(f"/v3/harvests/{harvest_id}/complete")
        return harvest_id

    def end_syncs(self, identifiers, **result):
        """Reports as gitsync does: with a commit, unless `result` has an error."""
        if "error" not in result:
            result["commit"] = COMMIT
        with self.stack.channel("ingest") as channel:
            ingest = ingest_pb2_grpc.IngestInternalServiceStub(channel)
            owed = ingest_pb2.ReadSyncJobsRequest(arc_ids=map(self.arc_id, identifiers))
            named = ("arc_id", "ticket", "revision", "arc_hash")
            reports = [
                {name: getattr(job, name) for name in named} | result
                for job in ingest.ReadSyncJobs(owed)
            ]
            ingest.RecordSyncs(ingest_pb2.RecordSyncsRequest(reports=reports))

    def fail_attempt(self, identifier, error):
        retry = {"arc_id": self.arc_id(identifier), "ticket": 1, "error": error, "seconds": 600}
        with self.stack.channel("ingest") as channel:
            ingest = ingest_pb2_grpc.IngestInternalServiceStub(channel)
            ingest.RecordSyncs(ingest_pb2.RecordSyncsRequest(retries=[retry]))
