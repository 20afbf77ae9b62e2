"""The gRPC methods by which the harvest service reads a catalog's ARCs."""

from arcdock.ingest.search.use_cases.catalog import CatalogReading
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import catalog_pb2 as pb


class CatalogInternalRpc:
    def __init__(self, reading: CatalogReading) -> None:
        self._reading = reading

    async def GetCatalogState(
        self, call: Call, request: pb.GetCatalogStateRequest
    ) -> pb.CatalogState:
        return to_message(pb.CatalogState, await self._reading.state(call.caller, request.rdi))

    async def ListCatalogLines(
        self, call: Call, request: pb.ListCatalogLinesRequest
    ) -> pb.ListCatalogLinesResponse:
        page = await self._reading.page(call.caller, request.rdi, request.after)
        return to_message(pb.ListCatalogLinesResponse, page)
