"""Asks ingest how far it is with building its index."""

import grpc

from arcdock.rpc.channels import PROBE_TIMEOUT
from arcdock.v1 import ingest_pb2 as pb
from arcdock.v1.ingest_pb2_grpc import IngestInternalServiceStub


async def index_percent(ingest: grpc.aio.Channel) -> int | None:
    """None once the index is built. Also None if ingest is down, which other probes show."""
    ask = IngestInternalServiceStub(ingest).GetIndexProgress
    try:
        progress = await ask(pb.GetIndexProgressRequest(), timeout=PROBE_TIMEOUT)
    except grpc.aio.AioRpcError:
        return None
    return progress.percent if progress.HasField("percent") else None
