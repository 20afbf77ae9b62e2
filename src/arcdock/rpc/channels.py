"""Connections between services."""

import asyncio
import json
import logging
import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partialmethod
from pathlib import Path
from typing import Any, Self, cast

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arcdock.crate.text import MAX_BYTES
from arcdock.rpc.identity import SERVICE_NAME
from arcdock.rpc.tls import TlsFiles, read_tls_files

log = logging.getLogger(__name__)

# A call must end within the 30 s after which the peer's client gives up for good.
CALL_TIMEOUT = 25.0
PROBE_TIMEOUT = 2.0
RENEW_SECONDS = 5.0
MAX_MESSAGE_BYTES = MAX_BYTES + (16 << 20)

TRANSPORT_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Flow control has a fixed window. If gRPC could widen it, each upload would be buffered whole.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1 << 20),
    ("grpc.http2.max_frame_size", 1 << 20),
]

_CLIENT_OPTIONS = [
    *TRANSPORT_OPTIONS,
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    ("grpc.enable_http_proxy", 0),
    # Pings find a frozen replica, or one whose machine is gone: neither closes its connection.
    ("grpc.keepalive_time_ms", 5000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_WATCH_HEALTH = ("grpc.service_config", json.dumps({"healthCheckConfig": {"serviceName": ""}}))

# Cached, because channels share connections only if they have the same credentials object.
_credentials = lru_cache(maxsize=1)(grpc.ssl_channel_credentials)


def open_channel(target: str, tls_dir: Path | None) -> grpc.aio.Channel:
    """Calls go round robin over the target's replicas. None may outlast CALL_TIMEOUT."""
    return cast(grpc.aio.Channel, _RenewingChannel(target, tls_dir))


class _Replicas:
    """The target's addresses and the certificates, as they were at one time."""

    def __init__(self, target: str, files: TlsFiles | None) -> None:
        def connect(*more: tuple[str, str]) -> grpc.aio.Channel:
            if files is None:
                return grpc.aio.insecure_channel(target, [*_CLIENT_OPTIONS, *more])
            name = ("grpc.ssl_target_name_override", SERVICE_NAME)
            options = [*_CLIENT_OPTIONS, *more, name]
            return grpc.aio.secure_channel(target, _credentials(*files), options)

        self._serving, self.all = connect(_WATCH_HEALTH), connect()

    @property
    def serving(self) -> grpc.aio.Channel | None:
        """The channel to the replicas that are not shutting down. None while it reaches none."""
        state = self._serving.get_state(try_to_connect=True)
        return self._serving if state is grpc.ChannelConnectivity.READY else None

    async def close(self) -> None:
        await self._serving.close(None)
        await self.all.close(None)


class _RenewingChannel:
    """gRPC reads certificates once, and asks DNS again only when a connection breaks. So while
    calls are made, the channel beneath is replaced every few seconds."""

    def __init__(self, target: str, tls_dir: Path | None) -> None:
        self._target = target
        self._tls_dir = tls_dir
        self._current = self._previous = self._open()
        self._opened_at = time.monotonic()
        self._retired: deque[tuple[float, _Replicas]] = deque()
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self, grace: None = None) -> None:
        for replicas in (self._current, self._previous, *(old for _, old in self._retired)):
            await replicas.close()

    def _method(self, kind: str, *described: Any, **how: Any) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            return getattr(self._channel(), kind)(*described, **how)(*arguments, **options)

        return call

    unary_unary = partialmethod(_method, "unary_unary")
    unary_stream = partialmethod(_method, "unary_stream")
    stream_unary = partialmethod(_method, "stream_unary")
    stream_stream = partialmethod(_method, "stream_stream")

    def _open(self) -> _Replicas:
        return _Replicas(self._target, read_tls_files(self._tls_dir) if self._tls_dir else None)

    def _channel(self) -> grpc.aio.Channel:
        if (now := time.monotonic()) - self._opened_at > RENEW_SECONDS:
            self._opened_at = now
            try:
                self._renew(now)
            except OSError as error:
                log.warning("The certificates stay as they were: %s", error)
        # While the new channel connects, or if DNS is away, the previous one still works.
        return self._current.serving or self._previous.serving or self._current.all

    def _renew(self, now: float) -> None:
        older, self._current = self._current, self._open()
        if older is not self._previous:
            if older.serving:
                older, self._previous = self._previous, older
            self._retired.append((now, older))
        while self._retired and now - self._retired[0][0] > CALL_TIMEOUT:
            task = asyncio.create_task(self._retired.popleft()[1].close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)


async def is_serving(channel: grpc.aio.Channel, part: str = "") -> bool:
    """Asks another service about itself, or about a part that it depends on."""
    request = health_pb2.HealthCheckRequest(service=part)
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = await stub.Check(request, timeout=PROBE_TIMEOUT + 1)
    except grpc.aio.AioRpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)
