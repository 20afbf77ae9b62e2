"""The gateway's connections: TLS on both sides, and the choice among a service's replicas."""

import json
import re
from pathlib import Path

from arcdock.gateway.fragments import WINDOW, Config, extension, grpc_cluster, typed
from arcdock.gateway.settings import GatewaySettings
from arcdock.rpc.identity import SERVICE_NAME

# A replica that answers NOT_SERVING is passed over at once, and a silent one after two checks.
_HEALTH_CHECK = {
    "grpc_health_check": {},
    "timeout": "2s",
    "interval": "1s",
    "no_traffic_interval": "1s",
    "unhealthy_threshold": 2,
    "healthy_threshold": 1,
}
# Unanswered pings fail the calls that a frozen replica holds.
# gRPC answers pings even while Python is busy.
_PINGS = {"interval": "5s", "timeout": "10s"}


def service_clusters(settings: GatewaySettings, folder: Path) -> list[Config]:
    common: Config = {
        "per_connection_buffer_limit_bytes": WINDOW,
        "circuit_breakers": {"thresholds": [{"max_retries": 1024, "max_requests": 4096}]},
        # Only when no replica passes its check are all of them tried.
        "common_lb_config": {"healthy_panic_threshold": {"value": 1}},
    }
    if tls_dir := settings.internal_tls_dir:
        service = {"san_type": "DNS", "matcher": {"exact": SERVICE_NAME}}
        secrets = _secrets("internal", tls_dir, folder, match_typed_subject_alt_names=[service])
        common["transport_socket"] = _tls("Upstream", secrets, ["h2"])
    services = {
        "ingest": settings.ingest_endpoints,
        "harvest": settings.harvest_endpoints,
        "gitsync": settings.gitsync_endpoints,
    }
    return [
        grpc_cluster(name, endpoints, connection_keepalive=_PINGS)
        | common
        | {"health_checks": [_HEALTH_CHECK] if _offers_choice(endpoints) else []}
        for name, endpoints in services.items()
    ]


def _offers_choice(endpoints: list[str]) -> bool:
    """Whether there may be several replicas: anything but a single IP address."""
    return not re.fullmatch(r"[\d.]+:\d+", ",".join(endpoints))


def clients_tls(tls_dir: Path, folder: Path) -> Config:
    """Envoy checks a client's certificate, but does not demand one. The services do, so that some
    routes can be open to anyone, and a refusal is a 401 and not a failed handshake."""
    secrets = _secrets("public", tls_dir, folder)
    return _tls("Downstream", secrets, ["h2", "http/1.1"], require_client_certificate=False)


def _tls(side: str, secrets: Config, protocols: list[str], **fields: object) -> Config:
    return extension(
        f"transport_sockets.tls.v3.{side}TlsContext",
        common_tls_context={
            "alpn_protocols": protocols,
            "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
            **secrets,
        },
        **fields,
    )


def _secrets(name: str, tls_dir: Path, folder: Path, **checks: object) -> Config:
    """Hands the certificates to Envoy through its secret discovery, the only way it
    reloads them."""
    tls_dir = tls_dir.absolute()

    def file(name: str) -> Config:
        return {"filename": str(tls_dir / name)}

    def secret(kind: str, **fields: object) -> Config:
        content = {kind: {**fields, "watched_directory": {"path": str(tls_dir)}}}
        path = folder / f"{name}_{kind}.json"
        resource = typed("transport_sockets.tls.v3.Secret", name=path.stem, **content)
        path.write_text(json.dumps({"resources": [resource]}, indent=1))
        return {"name": path.stem, "sds_config": {"path_config_source": {"path": str(path)}}}

    return {
        "tls_certificate_sds_secret_configs": [
            secret(
                "tls_certificate", certificate_chain=file("tls.crt"), private_key=file("tls.key")
            )
        ],
        "validation_context_sds_secret_config": secret(
            "validation_context", trusted_ca=file("ca.crt"), **checks
        ),
    }
