"""An RDI's stored ARCs, as another service reads them from ingest for adoption."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Protocol

import grpc

from arcdock.kernel.ids import arc_id_of
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc

_PAGE = 500


class Attempts(Protocol):
    """Makes a call, and decides whether to make it again in an outage."""

    async def __call__[R](self, call: Callable[[], Awaitable[R]], /) -> R: ...


async def _once[R](call: Callable[[], Awaitable[R]]) -> R:
    return await call()


class GrpcKnownArcs[A]:
    """Gives each ARC as a `kind`, which has the fields that its reader needs."""

    kept = None

    def __init__(
        self, ingest: grpc.aio.Channel, rdi: str, kind: type[A], attempts: Attempts = _once
    ) -> None:
        self._ingest = ingest_pb2_grpc.IngestServiceStub(ingest)
        self._rdi = rdi
        self._kind = kind
        self._attempts = attempts

    async def pages(self) -> AsyncIterator[Sequence[A]]:
        token = ""
        while True:
            page = await self._attempts(partial(self._page, token))
            yield [from_message(arc, self._kind) for arc in page.arcs]
            if not (token := page.next_page_token):
                return

    async def crate(self, identifier: str) -> bytes:
        return await self._attempts(partial(self._crate, arc_id_of(identifier, self._rdi)))

    async def _page(self, token: str) -> ingest_pb2.ListArcsResponse:
        request = ingest_pb2.ListArcsRequest(rdi=self._rdi, page_size=_PAGE, page_token=token)
        with calling("ingest"):
            return await self._ingest.ListArcs(request, timeout=CALL_TIMEOUT)

    async def _crate(self, arc_id: str) -> bytes:
        request = ingest_pb2.GetArcRequest(arc_id=arc_id)
        with calling("ingest"):
            return (await self._ingest.GetCrate(request, timeout=CALL_TIMEOUT)).crate
