"""How a process listens, and what it tells of itself."""

import hashlib
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, DirectoryPath, Field, FilePath, IPvAnyAddress, StringConstraints

Port = Annotated[int, Field(ge=1, le=65535)]
Endpoint = Annotated[str, StringConstraints(pattern=r"^[\w.-]+:\d+$")]


class ProcessOptions(BaseModel, frozen=True, use_attribute_docstrings=True):
    internal_tls_dir: DirectoryPath | None = None
    """A folder with ca.crt, tls.crt and tls.key for mutual TLS between gateway and services."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages that are logged. Above info, the gateway logs only each 5xx."""
    probe_port: Port | None = None
    """A port without TLS for the kubelet: grpc.health.v1 alone, or the gateway's GET /ready."""
    metrics_port: Port | None = None
    """A port that serves Prometheus metrics at /metrics. The gateway's are Envoy's statistics."""
    otlp_endpoint: Endpoint | None = None
    """An OpenTelemetry collector's host:port, for traces by OTLP over gRPC without TLS."""


class ServerOptions(ProcessOptions, frozen=True):
    host: IPvAnyAddress = ip_address("127.0.0.1")
    """The address on which the service listens for gRPC."""
    port: Port = 50051
    """The port on which the service listens for gRPC."""
    require_certificates: bool = True
    """Requests through the gateway need a client certificate. Only loopback may go without."""
    client_ca_file: FilePath | None = None
    """The clients' CAs in PEM, to check the certificates that a proxy in front passes on."""
    work_dir: Path = Path(".arcdock/work")
    """A folder of this replica's own for indexes and large uploads. It may be lost at any time."""
    drain_seconds: float = Field(0, ge=0)
    """How long to go on serving after SIGTERM, while callers learn to go elsewhere."""

    def replica_name(self, service: str) -> str:
        """This replica's name. It survives a restart, as long as the host and work folder stay."""
        place = f"{socket.gethostname()}:{self.work_dir.absolute()}"
        return f"{service} {hashlib.sha256(place.encode()).hexdigest()[:8]}"

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if self.host.version == 6 else f"{self.host}:{port}"
