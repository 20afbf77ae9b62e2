"""The method that gives an RDI's catalog."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.kernel import parameters
from arcdock.outputs.catalog import Profile
from arcdock.rpc.calls import Call
from arcdock.v1 import catalog_pb2 as pb


@dataclass
class CatalogRpc:
    _catalogs: Catalogs

    async def GetCatalog(
        self, call: Call, request: pb.GetCatalogRequest
    ) -> AsyncIterator[pb.CatalogPiece]:
        profile = parameters.filter_by(Profile, request.profile, "profile")
        catalog = await self._catalogs.current(call.caller, request.rdi, profile)
        etag = catalog.state.etag
        call.reply_headers["cache-control"] = "private, no-cache"
        if call.tag(etag, request.if_none_match):
            yield pb.CatalogPiece(etag=etag, not_modified=True)
            return
        async for data in catalog.pieces():
            yield pb.CatalogPiece(etag=etag, data=data)
