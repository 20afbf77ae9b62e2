"""A catalog's ARCs, from the ingest service."""

import grpc
import msgspec

from arcdock.outputs.catalog import CatalogState, Edition, Page
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import catalog_pb2 as pb
from arcdock.v1 import catalog_pb2_grpc


class GrpcCatalogArcs:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._ingest = catalog_pb2_grpc.CatalogInternalServiceStub(channel)

    async def state(self, rdi: str) -> CatalogState:
        request = pb.GetCatalogStateRequest(rdi=rdi)
        with calling("ingest"):
            reply = await self._ingest.GetCatalogState(request, timeout=CALL_TIMEOUT)
        return from_message(reply, CatalogState)

    async def page(self, edition: Edition, after: str) -> Page:
        request = pb.ListCatalogLinesRequest(edition=msgspec.json.encode(edition), after=after)
        with calling("ingest"):
            # A download that has begun waits for a restart of ingest.
            reply = await self._ingest.ListCatalogLines(
                request, timeout=CALL_TIMEOUT, wait_for_ready=bool(after)
            )
        return from_message(reply, Page)
