"""Runs a service: its gRPC server, health, reflection and background work, until a signal."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, NoReturn, Protocol

import grpc
import uvloop
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from arcdock.contracts.restores import RestoringError
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.memory import use_one_heap
from arcdock.rpc.binding import Binder
from arcdock.rpc.calls import Context
from arcdock.rpc.certificate_uses import CertificateUses
from arcdock.rpc.channels import PROBE_TIMEOUT, TRANSPORT_OPTIONS
from arcdock.rpc.operations import services
from arcdock.rpc.options import ServerOptions
from arcdock.rpc.revocations import ReadRevoked, Revocations
from arcdock.rpc.tls import server_credentials
from arcdock.telemetry.logs import configure_logs
from arcdock.telemetry.metrics import Measure, serving_metrics
from arcdock.telemetry.traces import export_traces

log = logging.getLogger(__name__)

type Probe = Callable[[], Awaitable[bool]]
type Work = Callable[[], Coroutine[Any, Any, object]]

_FINISH_SECONDS = 25
_SERVER_OPTIONS = [
    *TRANSPORT_OPTIONS,
    ("grpc.so_reuseport", 0),
    # The gateway and the other services ping, to notice a replica that froze.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
]


class Loader[S](Protocol):
    def load(self) -> S: ...


def run[S: ServerOptions](
    name: str, loader: Loader[S], main: Callable[[S], Coroutine[Any, Any, None]]
) -> None:
    use_one_heap()
    options = loader.load()
    options.work_dir.mkdir(parents=True, exist_ok=True)
    configure_logs(name, options.log_level)
    if options.otlp_endpoint:
        export_traces(name, options.otlp_endpoint)
    # A parsed crate has many lists and dicts but no cycle, so frequent garbage collections would
    # cost time and free nothing.
    gc.freeze()
    gc.set_threshold(50_000)
    uvloop.run(main(options))


async def serve(
    process: str,
    options: ServerOptions,
    servicers: Sequence[object],
    *,
    revoked: ReadRevoked,
    uses: CertificateUses,
    probes: Mapping[str, Probe],
    background: Sequence[Work],
    measure: Measure,
) -> None:
    """Serves until SIGTERM or SIGINT, lets running calls finish, then cancels `background`.

    Each probe is a name that grpc.health.v1 answers for; the empty name is the process itself.
    "ready" passes once `measure` has, which it cannot while the index is being built.
    """
    server = grpc.aio.server(options=_SERVER_OPTIONS)
    bound = Binder(options, Revocations(revoked), uses).services_of(process, servicers)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in bound.items()]
    )
    checks = _Health({**probes, "ready": _has_passed(measure)})
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    names = [service.full_name for service in services() if service.full_name in bound]
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    address = options.address(options.port)
    if options.internal_tls_dir is None:
        server.add_insecure_port(address)
    else:
        server.add_secure_port(address, server_credentials(options.internal_tls_dir))

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, checks.stopping.set)
    await server.start()
    log.info("Listening on port %d", options.port)
    async with _side_ports(options, checks, measure), asyncio.TaskGroup() as group:
        tasks = [group.create_task(work()) for work in background]
        try:
            await checks.stopping.wait()
            await asyncio.sleep(options.drain_seconds)
        finally:
            checks.closing.set()
            await _finish_calls(server)
        for task in tasks:
            task.cancel()


async def _finish_calls(server: grpc.aio.Server) -> None:
    """Waits for the running calls, and ends the process at once if they take too long.

    gRPC would cancel them instead, and the gateway ends a cancelled download as if it were whole.
    When the connection drops, it breaks the download off.
    """
    stopping = asyncio.create_task(server.stop(2 * _FINISH_SECONDS))
    await asyncio.wait([stopping], timeout=_FINISH_SECONDS)
    if not stopping.done():
        log.warning("Breaking off the calls that still run after %d s", _FINISH_SECONDS)
        os._exit(0)


async def repeat(work: Callable[[], Awaitable[object]], *, every: float) -> NoReturn:
    """Does the work again and again, with pauses. A failure is logged, and ends nothing."""
    while True:
        try:
            await work()
        except UnavailableError as error:
            log.warning("%s must wait: %s", work.__qualname__, error)
        except Exception:
            log.exception("%s failed", work.__qualname__)
        await asyncio.sleep(every)


def _has_passed(measure: Measure) -> Probe:
    """The probe "ready". Once it has passed it stays true, because an outage of the store must not
    take every replica out of DNS."""
    passed = False

    async def probe() -> bool:
        nonlocal passed
        # A replica must be reachable during a restore, or an interrupted one could never be ended.
        with suppress(RestoringError):
            if not passed:
                await measure()
            passed = True
        return True

    return probe


@asynccontextmanager
async def _side_ports(
    options: ServerOptions, checks: "_Health", measure: Measure
) -> AsyncIterator[None]:
    async with AsyncExitStack() as ports:
        if options.probe_port:
            server = grpc.aio.server()
            health_pb2_grpc.add_HealthServicer_to_server(checks, server)
            server.add_insecure_port(options.address(options.probe_port))
            await server.start()
            ports.push_async_callback(server.stop, None)
        if port := options.metrics_port:
            await ports.enter_async_context(serving_metrics(str(options.host), port, measure))
        yield


class _Health(health_pb2_grpc.HealthServicer):
    """grpc.health.v1. It probes only when asked, so that no answer is old and an idle service does
    no work."""

    def __init__(self, probes: Mapping[str, Probe]) -> None:
        self.stopping = asyncio.Event()
        self.closing = asyncio.Event()
        self._probes = probes

    async def Check(
        self, request: health_pb2.HealthCheckRequest, context: Context
    ) -> health_pb2.HealthCheckResponse:
        if request.service and request.service not in self._probes:
            await context.abort(grpc.StatusCode.NOT_FOUND, "No such part.")
        works = (
            await passes(self._probes[request.service])
            if request.service
            else not self.stopping.is_set()
        )
        return health_pb2.HealthCheckResponse(status="SERVING" if works else "NOT_SERVING")

    async def Watch(
        self, request: health_pb2.HealthCheckRequest, context: Context
    ) -> AsyncIterator[health_pb2.HealthCheckResponse]:
        """Tells callers at once when this replica begins to drain."""
        if request.service:
            await context.abort(grpc.StatusCode.UNIMPLEMENTED, "Only the process can be watched.")
        if not self.stopping.is_set():
            yield health_pb2.HealthCheckResponse(status="SERVING")
            await self.stopping.wait()
        yield health_pb2.HealthCheckResponse(status="NOT_SERVING")
        await self.closing.wait()


async def passes(probe: Probe, timeout: float = PROBE_TIMEOUT) -> bool:
    try:
        return await asyncio.wait_for(probe(), timeout)
    except (TimeoutError, UnavailableError):
        return False
