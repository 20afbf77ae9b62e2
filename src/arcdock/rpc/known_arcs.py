"""Asks ingest, from another service, which of an RDI's ARCs belong to some records."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Protocol

import grpc

from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import identity_pb2 as pb
from arcdock.v1.identity_pb2_grpc import IdentityServiceStub


class Attempts(Protocol):
    """Makes a call, and decides whether to make it again in an outage."""

    async def __call__[R](self, call: Callable[[], Awaitable[R]], /) -> R: ...


async def _once[R](call: Callable[[], Awaitable[R]]) -> R:
    return await call()


class GrpcKnownArcs[A]:
    """The caller passes the ARCs' type as `kind`, because this layer may not import it."""

    def __init__(
        self, ingest: grpc.aio.Channel, rdi: str, kind: type[A], attempts: Attempts = _once
    ) -> None:
        self._ingest = IdentityServiceStub(ingest)
        self._rdi = rdi
        self._kind = kind
        self._attempts = attempts

    async def find(self, question: object) -> Sequence[A]:
        request = to_message(pb.FindArcsRequest, question)
        request.rdi = self._rdi
        reply = await self._attempts(partial(self._find, request))
        return [from_message(arc, self._kind) for arc in reply.arcs]

    async def _find(self, request: pb.FindArcsRequest) -> pb.FindArcsResponse:
        with calling("ingest"):
            return await self._ingest.FindArcs(request, timeout=CALL_TIMEOUT)
