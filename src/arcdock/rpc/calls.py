"""One call as a servicer sees it, and the check of who may make it."""

import hashlib
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import grpc

from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ForbiddenError, UnauthenticatedError, UnavailableError
from arcdock.rpc.certificate_uses import CertificateUses
from arcdock.rpc.identity import (
    direct_caller,
    forwarded_caller,
    gateway_certificate,
    proxied_caller,
    signed_in_caller,
)
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import Revocations
from arcdock.telemetry.logs import about
from arcdock.v1 import operation_pb2 as pb

type Context = grpc.aio.ServicerContext[Any, Any]
type RawRequests = AsyncIterator[bytes]
type Handler = Callable[..., Any]

# The gateway sets these, and drops any that a client sends.
CERTIFICATE_HEADER = "x-arcdock-certificate"
PROXIED_CERTIFICATE_HEADER = "x-arcdock-proxied-certificate"
GATEWAY_CERTIFICATE_HEADER = "x-arcdock-gateway-certificate"
PERSON_HEADER = "x-arcdock-person"
RECEIVED_HEADER = "x-arcdock-received"
HEAD_HEADER = "x-arcdock-head"
REQUEST_ID_HEADER = "x-request-id"


def etag_of(data: bytes) -> str:
    return f'"{hashlib.sha256(data).hexdigest()[:32]}"'


class Call:
    def __init__(
        self,
        context: Context,
        options: ServerOptions,
        revocations: Revocations,
        uses: CertificateUses,
        access: pb.Access.ValueType,
        *,
        via_gateway: bool,
    ) -> None:
        self.context = context
        # A method may set these two before its first reply. They count only over HTTP.
        self.status: int | None = None
        self.reply_headers: dict[str, str] = {}
        self._options = options
        self._revocations = revocations
        self._uses = uses
        self._access = access
        self._via_gateway = via_gateway
        self._began = time.time()

    @cached_property
    def headers(self) -> dict[str, str]:
        pairs: Any = self.context.invocation_metadata() or ()
        return dict(pairs)

    @property
    def is_head(self) -> bool:
        return HEAD_HEADER in self.headers

    def tag(self, etag: str, if_none_match: str = "") -> bool:
        """Gives the reply this ETag. If the caller has it already, sets 304 and returns True."""
        self.reply_headers["etag"] = etag
        held = if_none_match or self.headers.get("if-none-match", "")
        if is_held := etag in held or held.strip() == "*":
            self.status = 304
        return is_held

    def log_subject(self, request: object) -> None:
        """Adds the request's harvest and ARC to each log line of this call."""
        about(**{name: getattr(request, name, None) for name in ("harvest_id", "arc_id")})

    async def admit(self) -> None:
        """Refuses a caller whose certificate is absent or revoked, or gives too little access."""
        if self._access == pb.ACCESS_UNSPECIFIED:
            raise ForbiddenError("This method declares no access, so it is closed.")
        if self._via_gateway and GATEWAY_CERTIFICATE_HEADER in self.headers:
            own = gateway_certificate(self.headers[GATEWAY_CERTIFICATE_HEADER])
            if own and self._peer.is_operator:
                self._uses.note(own)
        if self._access == pb.ACCESS_ANYONE:
            return
        if fingerprints := self._fingerprints:
            self._refuse_revoked(fingerprints)
            tolerated = [UnavailableError] if self._access == pb.ACCESS_CLIENT else []
            with suppress(*tolerated):
                await self._revocations.require_current()
        if certificate := self._chain[-1].certificate:
            self._uses.note(certificate)
        caller = self.caller
        if self._access == pb.ACCESS_OPERATOR:
            caller.require_operator()

    @property
    def caller(self) -> Caller:
        self._refuse_revoked(self._fingerprints)
        caller = self._chain[-1]
        return caller.as_writer() if self._access == pb.ACCESS_WRITER else caller

    def _refuse_revoked(self, fingerprints: list[str]) -> None:
        for fingerprint in fingerprints:
            if fingerprint in self._revocations:
                raise UnauthenticatedError("This certificate has been revoked.")

    @cached_property
    def _fingerprints(self) -> list[str]:
        return [caller.fingerprint for caller in self._chain if caller.fingerprint]

    @property
    def _peer(self) -> Caller:
        if not self._options.internal_tls_dir:
            return OPERATOR  # Without TLS of its own, a service is on loopback or behind a mesh.
        return direct_caller(next(iter(self.context.auth_context()["x509_pem_cert"])))

    @cached_property
    def _chain(self) -> tuple[Caller, ...]:
        """Who is on the other end of the connection, and then the client for whom it speaks."""
        peer = self._peer
        if not self._via_gateway:
            return (peer,)
        peer.require_operator()  # Only the gateway may speak for someone else.
        if certificate := self.headers.get(CERTIFICATE_HEADER):
            return peer, forwarded_caller(certificate)
        if certificate := self.headers.get(PROXIED_CERTIFICATE_HEADER):
            return peer, proxied_caller(certificate, self._options.client_ca_file)
        if person := self.headers.get(PERSON_HEADER):
            return peer, signed_in_caller(person)
        if self._options.require_certificates:
            raise UnauthenticatedError("A client certificate is required.")
        return peer, OPERATOR

    @property
    def received(self) -> datetime:
        """When the request reached arcdock: the gateway, if it came that way."""
        micros = self.headers.get(RECEIVED_HEADER) if self._via_gateway else None
        return datetime.fromtimestamp(int(micros) / 1e6 if micros else self._began, UTC)


class Requests:
    """A call's stream of requests. gRPC's own iterator is a reference cycle, which would keep its
    last message in memory, however large."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def __aiter__(self) -> "Requests":
        return self

    async def __anext__(self) -> Any:
        message = await self._call.context.read()
        if message is grpc.aio.EOF:
            raise StopAsyncIteration
        await self._call.admit()  # A stream may stay open past a revocation.
        return message


def takes_raw_requests[H: Handler](handler: H) -> H:
    """The method gets its requests as a stream of bytes, so it chooses when they are received."""
    vars(handler)["takes_raw_requests"] = True
    return handler
