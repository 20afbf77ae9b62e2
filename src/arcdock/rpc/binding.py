"""Binds the servicers' methods to gRPC, once for typed callers and once for each HTTP route."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import grpc
from google.api.httpbody_pb2 import HttpBody
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from arcdock.kernel.errors import ArcdockError, UnavailableError
from arcdock.rpc.calls import REQUEST_ID_HEADER, Call, Context, Handler, Requests
from arcdock.rpc.certificate_uses import CertificateUses
from arcdock.rpc.operations import Route, access_of, process_of, routes_of, services
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import Revocations
from arcdock.rpc.statuses import DETAILS_KEY, grpc_error
from arcdock.rpc.twins import Twin
from arcdock.telemetry.logs import about
from arcdock.telemetry.metrics import REQUEST_SECONDS, REQUESTS
from arcdock.telemetry.traces import continued
from arcdock.v1.operation_pb2 import BodyPiece

log = logging.getLogger(__name__)

_PAST_THE_IDLE_TIMEOUT = 120


@dataclass(frozen=True)
class Binder:
    """A servicer's method has the name of its RPC, and takes a `Call` and the request."""

    _options: ServerOptions
    _revocations: Revocations
    _uses: CertificateUses = field(default_factory=CertificateUses)

    def services_of(self, process: str, servicers: Sequence[object]) -> dict[str, dict[str, Any]]:
        """The handlers of each gRPC service of a process, by the service's full name."""
        bound: dict[str, dict[str, Any]] = defaultdict(dict)
        for service in services():
            for method in service.methods if process_of(service) == process else ():
                handler = _only_method(servicers, method.name)
                bound[service.full_name][method.name] = self.typed(method, handler)
                for route in routes_of(method):
                    handler = _only_method(servicers, route.declared.handler or method.name)
                    bound[route.twin_service][route.name] = self.routed(route, handler)
        return bound

    def typed(self, method: MethodDescriptor, handler: Handler) -> Any:
        name = f"{method.containing_service.name}/{method.name}"
        is_raw = hasattr(handler, "takes_raw_requests")
        takes_stream = method.client_streaming or is_raw
        observed = self._observer(name, method, via_gateway=False)

        async def answer(request: Any, context: Context) -> Any:
            try:
                with observed(request, context) as call:
                    await call.admit()
                    return await handler(call, Requests(call) if takes_stream else request)
            except ArcdockError as error:
                await _abort(context, error)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            try:
                with observed(request, context) as call:
                    await call.admit()
                    async for reply in handler(call, Requests(call) if takes_stream else request):
                        yield reply
            except ArcdockError as error:
                await _abort(context, error)

        return _handler_maker(takes_stream, method.server_streaming)(
            stream if method.server_streaming else answer,
            None if is_raw else GetMessageClass(method.input_type).FromString,
            GetMessageClass(method.output_type).SerializeToString,
        )

    def routed(self, route: Route, handler: Handler) -> Any:
        name = f"{route.twin_service.rpartition('.')[2]}/{route.name}"
        observed = self._observer(name, route.method, via_gateway=True)
        twin = Twin(route)

        async def answer(request: Any, context: Context) -> HttpBody:
            try:
                with observed(request, context) as call:
                    await call.admit()
                    reply = await handler(call, await twin.request(call, request))
                    return await twin.begin_reply(call, reply)
            except ArcdockError as error:
                return await twin.refuse(call, error)

        async def stream(request: Any, context: Context) -> AsyncIterator[HttpBody]:
            begun = False
            try:
                with observed(request, context) as call:
                    await call.admit()
                    replies = handler(call, await twin.request(call, request))
                    async with aclosing(replies):
                        # The status waits for the first piece, so that an outage is still a 503.
                        yield await twin.begin_reply(call, await anext(replies))
                        begun = True
                        if not call.is_head:
                            async for reply in replies:
                                yield twin.body(reply)
            except ArcdockError as error:
                if begun:
                    # The gateway would end a failed call as a clean 200, but breaks an idle one
                    # off. So wait for that.
                    await asyncio.sleep(_PAST_THE_IDLE_TIMEOUT)
                    await _abort(context, error)
                yield await twin.refuse(call, error)

        kind = BodyPiece if route.has_body else GetMessageClass(route.method.input_type)
        return _handler_maker(route.has_body, route.streams_reply)(
            stream if route.streams_reply else answer, kind.FromString, HttpBody.SerializeToString
        )

    def _observer(
        self, name: str, method: MethodDescriptor, *, via_gateway: bool
    ) -> Callable[[Any, Context], Any]:
        """A context manager that opens a call, with its trace, log fields and metrics.

        Any error leaves the call as an `ArcdockError`, which is safe to show.
        """
        access = access_of(method)
        seconds, succeeded = REQUEST_SECONDS.labels(name), REQUESTS.labels(name, "OK")

        @contextmanager
        def observed(request: Any, context: Context) -> Iterator[Call]:
            call = Call(
                context,
                self._options,
                self._revocations,
                self._uses,
                access,
                via_gateway=via_gateway,
            )
            with continued(name, call.headers):
                about(request_id=call.headers.get(REQUEST_ID_HEADER))
                call.log_subject(request)
                began = time.perf_counter()
                try:
                    yield call
                except Exception as error:
                    raise _public(error, name) from None
                finally:
                    seconds.observe(time.perf_counter() - began)
                succeeded.inc()

        return observed


async def _abort(context: Context, error: ArcdockError) -> None:
    code, details = grpc_error(error)
    await context.abort(code, str(error), ((DETAILS_KEY, details),))


def _only_method(servicers: Sequence[object], name: str) -> Handler:
    found: list[Handler] = [getattr(one, name) for one in servicers if hasattr(one, name)]
    if len(found) != 1:
        raise LookupError(f"One servicer must have the method {name}, but {len(found)} have.")
    return found[0]


def _handler_maker(takes_stream: bool, gives_stream: bool) -> Any:
    arity = ("stream" if many else "unary" for many in (takes_stream, gives_stream))
    return getattr(grpc, f"{'_'.join(arity)}_rpc_method_handler")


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
