"""The gRPC methods and HTTP routes of catalogs and sources."""

import asyncio
import logging
from collections.abc import AsyncIterator

from google.api.httpbody_pb2 import HttpBody

from arcdock.dataset.catalog import MEDIA_TYPE
from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.pull.use_cases.timetable import SourceStatus, Timetable
from arcdock.rpc.bodies import Incoming, Pieces
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import catalog_pb2 as pb

log = logging.getLogger(__name__)

_PAST_THE_IDLE_TIMEOUT = 120


def _listed(sources: list[SourceStatus]) -> pb.ListSourcesResponse:
    return to_message(pb.ListSourcesResponse, {"sources": sources})


async def _with_reason(call: Call, pieces: Pieces) -> pb.SourcesRequest:
    incoming = await Incoming.of(call, pieces)
    return pb.SourcesRequest(rdi=incoming.rdi, reason=await incoming.reason())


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
        return _listed(await self._timetable.sources(call.caller, request.rdi))

    async def RunSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.run(call.caller, request.rdi))

    async def PauseSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.pause(call.caller, request.rdi, request.reason))

    async def ResumeSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.resume(call.caller, request.rdi, request.reason))

    async def PostSourcesRun(self, call: Call, pieces: Pieces) -> pb.ListSourcesResponse:
        return _listed(
            await self._timetable.run(call.caller, (await Incoming.of(call, pieces)).rdi)
        )

    async def PostSourcesPause(self, call: Call, pieces: Pieces) -> pb.ListSourcesResponse:
        return await self.PauseSources(call, await _with_reason(call, pieces))

    async def PostSourcesResume(self, call: Call, pieces: Pieces) -> pb.ListSourcesResponse:
        return await self.ResumeSources(call, await _with_reason(call, pieces))

    async def GetCatalogFile(
        self, call: Call, request: pb.GetCatalogFileRequest
    ) -> AsyncIterator[HttpBody]:
        held = call.headers.get("if-none-match", "")
        pieces = self.GetCatalog(call, pb.GetCatalogRequest(rdi=request.rdi, if_none_match=held))
        # The status waits for the first piece, so that an outage is still a 503.
        first = await anext(pieces)
        headers = {"etag": first.etag, "cache-control": "private, no-cache"}
        await call.reply_with(304 if first.not_modified else 200, headers)
        yield HttpBody(content_type=MEDIA_TYPE, data=first.data)
        try:
            async for piece in pieces:
                yield HttpBody(content_type=MEDIA_TYPE, data=piece.data)
        except Exception:
            log.exception("The catalog broke off", extra={"rdi": request.rdi})
            # The gateway would end a failed call as a clean 200. An idle one it breaks off.
            await asyncio.sleep(_PAST_THE_IDLE_TIMEOUT)
            raise
