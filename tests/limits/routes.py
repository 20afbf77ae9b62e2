"""Each way of sending a crate, as a function from the bytes to an answer in HTTP's terms."""

import gzip
from typing import NamedTuple

import grpc

from arcdock.v1 import (
    arc_pb2,
    gitsync_pb2,
    gitsync_pb2_grpc,
    harvest_pb2,
    harvest_pb2_grpc,
    ingest_pb2,
    ingest_pb2_grpc,
)
from tests.limits.support import JSON, NDJSON, open_harvest

_PATHS = {
    "upload": "/v3/arcs",
    "harvest": "arcs",
    "batch": "batch",
    "check": "/v3/checks",
    "import": "/v3/imports/arcs",
}
HTTP = list(_PATHS)
GRPC = ["UploadArc", "SubmitArc", "SubmitArcs", "CheckArc"]
_PAST = (
    '"metadata": {"status": "ACTIVE", "first_seen": "2020-01-01T00:00:00Z",'
    ' "last_seen": "2020-01-01T00:00:00Z"}'
)
_OF_REASON = {"": 200, "TOO_LARGE": 413, "INVALID": 422}
_OF_CODE = {grpc.StatusCode.INVALID_ARGUMENT: 422, grpc.StatusCode.RESOURCE_EXHAUSTED: 413}


class Answer(NamedTuple):
    status: int
    text: str = ""


class Route:
    def __init__(self, stack, client, name, rdi):
        self.name = name
        self.stores = name not in ("check", "CheckArc")
        self._stack = stack
        self._client = client
        self._rdi = rdi

    def body(self, crate):
        """The whole text that this route takes for a crate."""
        fields = b'"rdi": "%s", "arc": %s' % (self._rdi.encode(), crate)
        if self.name == "import":
            return b'{"arcs": [{%s, %s}]}' % (fields, _PAST.encode())
        return crate if self.name in ("batch", *GRPC) else b"{%s}" % fields

    def send(self, body, *, gzipped=False, chunked=False):
        if self.name in GRPC:
            return self._call(body)
        headers = NDJSON if self.name == "batch" else JSON
        if gzipped:
            body, headers = gzip.compress(body, 1), headers | {"content-encoding": "gzip"}
        return self.post(iter([body]) if chunked else body, headers)

    def post(self, content, headers):
        path = _PATHS[self.name]
        if not path.startswith("/"):
            path = f"{open_harvest(self._client, self._rdi)}/{path}"
        reply = self._client.post(path, content=content, headers=headers)
        errors = [row["error"] for row in reply.json().get("results", ()) if row["error"]]
        status = _OF_REASON.get(errors[0]["reason"], 500) if errors else reply.status_code
        return Answer(status, reply.text)

    def _call(self, crate):
        service = {"UploadArc": "ingest", "CheckArc": "gitsync"}.get(self.name, "harvest")
        try:
            with self._stack.channel(service) as channel:
                return getattr(self, f"_{self.name}")(channel, crate)
        except grpc.RpcError as error:
            return Answer(_OF_CODE.get(error.code(), 500), error.details())

    def _UploadArc(self, channel, crate):
        request = ingest_pb2.UploadArcRequest(rdi=self._rdi, crate=crate)
        return Answer(200, str(ingest_pb2_grpc.IngestServiceStub(channel).UploadArc(request)))

    def _CheckArc(self, channel, crate):
        request = gitsync_pb2.CheckArcRequest(rdi=self._rdi, crate=crate)
        return Answer(200, str(gitsync_pb2_grpc.GitsyncServiceStub(channel).CheckArc(request)))

    def _SubmitArc(self, channel, crate):
        request = harvest_pb2.SubmitArcRequest(harvest_id=self._harvest_id(), crate=crate)
        return Answer(200, str(harvest_pb2_grpc.HarvestServiceStub(channel).SubmitArc(request)))

    def _SubmitArcs(self, channel, crate):
        request = harvest_pb2.SubmitArcsRequest(
            harvest_id=self._harvest_id(), submissions=[arc_pb2.Submission(crate=crate)]
        )
        [reply] = harvest_pb2_grpc.HarvestServiceStub(channel).SubmitArcs(iter([request]))
        error = reply.results[0].error
        return Answer(_OF_REASON.get(error.reason, 500), error.message)

    def _harvest_id(self):
        return open_harvest(self._client, self._rdi).rpartition("/")[2]
