"""Connections between services."""

from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arcdock.crate.text import MAX_BYTES
from arcdock.infra.identity import SERVICE_NAME

# Inside the 30 s after which the peer's client gives up without trying again.
CALL_TIMEOUT = 25.0
PROBE_TIMEOUT = 2.0

TRANSPORT_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", MAX_BYTES + (16 << 20)),
    # Fixed windows: probing would let every upload buffer itself whole.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 1 << 20),
    ("grpc.http2.max_frame_size", 1 << 20),
]


def read_tls_files(folder: Path) -> tuple[bytes, bytes, bytes]:
    """The CA, the key and the certificate."""
    ca, key, certificate = (folder / name for name in ("ca.crt", "tls.key", "tls.crt"))
    return ca.read_bytes(), key.read_bytes(), certificate.read_bytes()


def open_channel(target: str, tls_dir: Path | None) -> grpc.aio.Channel:
    options = [
        *TRANSPORT_OPTIONS,
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.dns_min_time_between_resolutions_ms", 2000),
        ("grpc.enable_http_proxy", 0),
    ]
    if tls_dir is None:
        return grpc.aio.insecure_channel(target, options)
    return grpc.aio.secure_channel(
        target,
        grpc.ssl_channel_credentials(*read_tls_files(tls_dir)),
        [*options, ("grpc.ssl_target_name_override", SERVICE_NAME)],
    )


async def is_serving(channel: grpc.aio.Channel, part: str = "") -> bool:
    """Asks another service about itself, or about a part that it depends on."""
    request = health_pb2.HealthCheckRequest(service=part)
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = await stub.Check(request, timeout=PROBE_TIMEOUT + 1)
    except grpc.aio.AioRpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)
