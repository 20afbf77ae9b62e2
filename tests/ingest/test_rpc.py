import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from arcdock.ingest.arcs.rpc import ArcsRpc
from arcdock.ingest.history.rpc import HistoryRpc
from arcdock.ingest.search.rpc import SearchRpc
from arcdock.ingest.search.use_cases.searching import About
from arcdock.ingest.syncs.rpc import SyncsRpc
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import arc_pb2
from arcdock.v1 import ingest_pb2 as pb
from tests.crate.samples import crate_bytes
from tests.ingest.fakes import IngestWorld
from tests.support.servicers import unary_caller


class NoIndex:
    def __init__(self, reading):
        self._reading = reading

    async def page(self, caller, query):
        arcs, token = await self._reading.page(caller, query)
        return arcs, token, len(arcs)

    async def about(self, caller, arc):
        return About()


@pytest.fixture
def world():
    return IngestWorld(rdis=["edal"])


@pytest.fixture
def call(world, tmp_path):
    return unary_caller(
        pb.DESCRIPTOR.services_by_name["IngestService"],
        ArcsRpc(world.ingestion, world.reading, Uploads(tmp_path)),
        HistoryRpc(None, world.revisions, None, None),
        SearchRpc(world.reading, NoIndex(world.reading), world.syncs),
        SyncsRpc(world.syncs),
    )


def details_of(trailers):
    info, error = error_details_pb2.ErrorInfo(), arc_pb2.Error()
    status = status_pb2.Status.FromString(trailers["grpc-status-details-bin"])
    assert status.details[0].Unpack(info) and status.details[1].Unpack(error)
    return info.reason, error


def test_an_upload_reads_back(call):
    result, _, code = call("UploadArc", pb.UploadArcRequest(rdi="edal", crate=crate_bytes("soil")))
    assert (code, result.status, result.rdi) == (grpc.StatusCode.OK, "created", "edal")
    assert result.timestamp == result.metadata.first_seen
    named = pb.GetArcRequest(arc_id=result.arc_id)
    assert call("GetArc", named)[0].sync.state == "PENDING"
    assert call("GetCrate", named)[0].crate == crate_bytes("soil")
    assert [arc.identifier for arc in call("ListArcs", pb.ListArcsRequest(rdi="edal"))[0].arcs] == [
        "soil"
    ]


@pytest.mark.parametrize(
    ("method", "sent", "code", "reason"),
    [
        ("UploadArc", pb.UploadArcRequest(rdi="other"), "INVALID_ARGUMENT", "UNKNOWN_RDI"),
        ("UploadArc", pb.UploadArcRequest(rdi="edal"), "INVALID_ARGUMENT", "INVALID"),
        ("GetArc", pb.GetArcRequest(arc_id="_all_docs"), "NOT_FOUND", "NOT_FOUND"),
        ("ListArcs", pb.ListArcsRequest(page_size=0), "INVALID_ARGUMENT", "INVALID"),
        ("ListArcs", pb.ListArcsRequest(page_token="ä"), "INVALID_ARGUMENT", "INVALID"),
    ],
)
def test_errors_have_a_code_and_a_reason(call, method, sent, code, reason):
    _, trailers, got = call(method, sent)
    assert (got.name, details_of(trailers)[0]) == (code, reason)


def test_an_outage_may_be_retried_and_a_bug_leaks_nothing(world, call):
    world.store.down = True
    request = pb.GetArcRequest(arc_id="0" * 64)
    assert call("GetArc", request)[2] == grpc.StatusCode.UNAVAILABLE
    world.store.get = "/secret/path"
    _, trailers, code = call("GetArc", request)
    assert code == grpc.StatusCode.INTERNAL
    assert details_of(trailers)[1].message.startswith("An unexpected error")
