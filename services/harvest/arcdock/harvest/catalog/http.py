"""The HTTP routes of catalogs and sources."""

import asyncio
import logging
from collections.abc import AsyncIterator

from google.api.httpbody_pb2 import HttpBody

from arcdock.harvest.catalog.model import MEDIA_TYPE
from arcdock.harvest.catalog.rpc import CatalogRpc
from arcdock.rpc.calls import Call
from arcdock.v1 import catalog_pb2 as pb

log = logging.getLogger(__name__)

_PAST_THE_IDLE_TIMEOUT = 120


class CatalogHttp:
    def __init__(self, rpc: CatalogRpc) -> None:
        self._rpc = rpc
        self.ListSources = rpc.ListSources

    async def GetCatalogFile(
        self, call: Call, request: pb.GetCatalogFileRequest
    ) -> AsyncIterator[HttpBody]:
        held = call.headers.get("if-none-match", "")
        pieces = self._rpc.GetCatalog(
            call, pb.GetCatalogRequest(rdi=request.rdi, if_none_match=held)
        )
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
