"""The typed gRPC methods of catalogs and sources."""

from collections.abc import AsyncIterator

from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.pull.use_cases.timetable import Timetable
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import catalog_pb2 as pb


class CatalogRpc:
    def __init__(self, catalogs: Catalogs, timetable: Timetable) -> None:
        self._catalogs = catalogs
        self._timetable = timetable

    async def GetCatalog(
        self, call: Call, request: pb.GetCatalogRequest
    ) -> AsyncIterator[pb.CatalogPiece]:
        catalog = await self._catalogs.current(call.caller, request.rdi)
        etag = catalog.state.etag
        if catalog.state.matches(request.if_none_match):
            yield pb.CatalogPiece(etag=etag, not_modified=True)
            return
        async for data in catalog.pieces():
            yield pb.CatalogPiece(etag=etag, data=data)

    async def ListSources(
        self, call: Call, request: pb.ListSourcesRequest
    ) -> pb.ListSourcesResponse:
        sources = await self._timetable.sources(call.caller, request.rdi)
        return to_message(pb.ListSourcesResponse, {"sources": sources})
