"""Binds a servicer's methods to gRPC: who calls, and how replies and errors go back."""

import logging
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import grpc
import msgspec
from google.api import annotations_pb2
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ArcdockError, UnauthenticatedError, UnavailableError
from arcdock.rpc.identity import direct_caller, forwarded_caller
from arcdock.rpc.messages import as_json
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import Revocations
from arcdock.rpc.statuses import DETAILS_KEY, grpc_error, http_error
from arcdock.telemetry.logs import about
from arcdock.telemetry.metrics import REQUEST_SECONDS, REQUESTS
from arcdock.telemetry.traces import continued

log = logging.getLogger(__name__)

type Context = grpc.aio.ServicerContext[Any, Any]
type RawRequests = AsyncIterator[bytes]
type Handler = Callable[..., Any]

# The gateway sets these, and drops any that a client sends.
CERTIFICATE_HEADER = "x-arcdock-certificate"
RECEIVED_HEADER = "x-arcdock-received"
STATUS_HEADER = "x-arcdock-status"
REQUEST_ID_HEADER = "x-request-id"
_RETRY_AFTER = {"retry-after": "2"}
# The methods that write nothing, by their names. Any other refuses a read-only certificate.
_READING = re.compile(r"(Get|List|Count|Diff)[A-Z]\w*|Check(Arc|File)|Post(File)?Check")
# They hold no data, and must answer during an outage. Each asks for a certificate if it needs one.
_OUTAGE_SERVICES = ("HealthHttpService", "WebHttpService")


class Call:
    """One request, as a servicer sees it."""

    def __init__(
        self,
        context: Context,
        options: ServerOptions,
        revocations: Revocations,
        *,
        via_gateway: bool,
        only_reads: bool,
    ) -> None:
        self.context = context
        self._options = options
        self._revocations = revocations
        self._only_reads = only_reads
        self._via_gateway = via_gateway
        self._began = time.time()

    @cached_property
    def headers(self) -> dict[str, str]:
        pairs: Any = self.context.invocation_metadata() or ()
        return dict(pairs)

    async def admit(self) -> None:
        """Refuses a certificate that is absent, revoked, or read-only where that is too little."""
        if fingerprints := self._fingerprints:
            self._refuse_revoked(fingerprints)
            await self._revocations.require_current()
        _ = self.caller

    @property
    def caller(self) -> Caller:
        self._refuse_revoked(self._fingerprints)
        caller = self._chain[-1]
        return caller if self._only_reads else caller.as_writer()

    def _refuse_revoked(self, fingerprints: list[str]) -> None:
        for fingerprint in fingerprints:
            if fingerprint in self._revocations:
                raise UnauthenticatedError("This certificate has been revoked.")

    @cached_property
    def _fingerprints(self) -> list[str]:
        return [caller.fingerprint for caller in self._chain if caller.fingerprint]

    @cached_property
    def _chain(self) -> tuple[Caller, ...]:
        """The peer, and then the client for whom it speaks, if any."""
        peer = OPERATOR  # Without TLS of its own, a service is on loopback or behind a mesh.
        if self._options.internal_tls_dir:
            peer = direct_caller(next(iter(self.context.auth_context()["x509_pem_cert"])))
        if not self._via_gateway:
            return (peer,)
        peer.require_operator()  # Only the gateway may speak for someone else.
        if certificate := self.headers.get(CERTIFICATE_HEADER):
            return peer, forwarded_caller(certificate)
        if self._options.require_certificates:
            raise UnauthenticatedError("A client certificate is required.")
        return peer, OPERATOR

    @property
    def received(self) -> datetime:
        """When the request reached arcdock: the gateway, if it came that way."""
        micros = self.headers.get(RECEIVED_HEADER) if self._via_gateway else None
        return datetime.fromtimestamp(int(micros) / 1e6 if micros else self._began, UTC)

    async def reply_with(self, status: int, headers: dict[str, str] | None = None) -> None:
        """Sets an HTTP status other than 200, and further headers. A 503 gets Retry-After."""
        headers = (_RETRY_AFTER if status == 503 else {}) | (headers or {})
        await self.context.send_initial_metadata(((STATUS_HEADER, str(status)), *headers.items()))


class _Requests:
    """gRPC's own iterator is a reference cycle that keeps its last message, however large."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def __aiter__(self) -> "_Requests":
        return self

    async def __anext__(self) -> Any:
        message = await self._call.context.read()
        if message is grpc.aio.EOF:
            raise StopAsyncIteration
        await self._call.admit()  # A stream may stay open past a revocation.
        return message


def json_body(data: bytes) -> HttpBody:
    return HttpBody(content_type="application/json", data=data)


def takes_raw_requests[H: Handler](handler: H) -> H:
    """The method gets its requests as a stream of bytes, so it chooses when they are received."""
    vars(handler)["takes_raw_requests"] = True
    return handler


def bind(
    service: ServiceDescriptor, servicer: object, options: ServerOptions, revocations: Revocations
) -> dict[str, Any]:
    """gRPC handlers for a servicer whose methods take a `Call` and the request (or its stream).

    A method with an HTTP route may return any message, or a list of them: it is sent as JSON.
    """
    return {
        method.name: _bound(method, getattr(servicer, method.name), options, revocations)
        for method in service.methods
    }


def _bound(
    method: MethodDescriptor, handler: Handler, options: ServerOptions, revocations: Revocations
) -> Any:
    verb = method.GetOptions().Extensions[annotations_pb2.http].WhichOneof("pattern")
    as_body = method.output_type.full_name == HttpBody.DESCRIPTOR.full_name
    only_reads = bool(_READING.fullmatch(method.name))
    is_guarded = method.containing_service.name not in _OUTAGE_SERVICES

    name = f"{method.containing_service.name}/{method.name}"
    is_raw = hasattr(handler, "takes_raw_requests")
    streamed = method.client_streaming or is_raw
    seconds = REQUEST_SECONDS.labels(name)

    @contextmanager
    def observed(request: Any, context: Context) -> Iterator[Call]:
        call = Call(
            context, options, revocations, via_gateway=verb is not None, only_reads=only_reads
        )
        began = time.perf_counter()
        with continued(name, call.headers):
            about(
                request_id=call.headers.get(REQUEST_ID_HEADER),
                harvest_id=getattr(request, "harvest_id", None),
                arc_id=getattr(request, "arc_id", None),
            )
            yield call
        seconds.observe(time.perf_counter() - began)

    succeeded = REQUESTS.labels(name, "OK")

    async def refuse(call: Call, error: Exception) -> HttpBody:
        public = _public(error, name)
        if not as_body:
            code, details = grpc_error(public)
            await call.context.abort(code, str(public), ((DETAILS_KEY, details),))
        status, body = http_error(public, "query" if verb in ("get", "delete") else "body")
        await call.reply_with(status)
        return json_body(msgspec.json.encode(body))

    async def answer(request: Any, context: Context) -> Any:
        with observed(request, context) as call:
            try:
                if is_guarded:
                    await call.admit()
                reply = await handler(call, _Requests(call) if streamed else request)
            except Exception as error:
                return await refuse(call, error)
        succeeded.inc()
        return json_body(as_json(reply)) if as_body and type(reply) is not HttpBody else reply

    async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
        begun = False
        with observed(request, context) as call:
            try:
                await call.admit()
                async for reply in handler(call, _Requests(call) if streamed else request):
                    begun = True
                    yield reply
                succeeded.inc()
            except Exception as error:
                if begun and as_body:
                    await context.abort(grpc.StatusCode.UNAVAILABLE, str(_public(error, name)))
                yield await refuse(call, error)

    arity = ["stream" if many else "unary" for many in (streamed, method.server_streaming)]
    make = getattr(grpc, f"{'_'.join(arity)}_rpc_method_handler")
    return make(
        stream if method.server_streaming else answer,
        None if is_raw else GetMessageClass(method.input_type).FromString,
        GetMessageClass(method.output_type).SerializeToString,
    )


def _public(error: Exception, method: str) -> ArcdockError:
    """Logs and counts an error, and gives what the caller may see of it."""
    if not isinstance(error, ArcdockError):
        log.error("%s failed", method, exc_info=error)
        error = ArcdockError("An unexpected error occurred. The server's log has the details.")
    elif isinstance(error, UnavailableError):
        log.warning("%s is unavailable: %s (%r)", method, error, error.__cause__)
    else:
        log.info("%s was refused: %s", method, error, extra={"reason": error.reason})
    REQUESTS.labels(method, error.reason).inc()
    return error
