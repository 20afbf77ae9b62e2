import grpc
import pytest

from arcdock.harvest.harvests.rpc import HarvestRpc
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import harvest_pb2 as pb
from tests.harvest.fakes import World
from tests.support.servicers import unary_caller


@pytest.fixture
def rpc(tmp_path):
    world = World()
    return HarvestRpc(
        world.opening, world.submitting, world.ending, world.reading, Uploads(tmp_path)
    )


@pytest.fixture
def call(rpc):
    return unary_caller(pb.DESCRIPTOR.services_by_name["HarvestService"], rpc)


def test_a_harvest_is_opened_ended_and_listed(call):
    opened, _, _ = call("OpenHarvest", pb.OpenHarvestRequest(rdi="edal", expected_datasets=0))
    assert opened.statistics.HasField("expected_datasets")
    ended, _, _ = call(
        "EndHarvest", pb.EndHarvestRequest(harvest_id=opened.harvest_id, status="FAILED")
    )
    assert list(call("ListHarvests", pb.ListHarvestsRequest(status="FAILED"))[0].harvests) == [
        ended
    ]
    late = pb.SubmitArcRequest(harvest_id=opened.harvest_id, crate=b"{}")
    assert call("SubmitArc", late)[2] == grpc.StatusCode.FAILED_PRECONDITION
