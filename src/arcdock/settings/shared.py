"""The settings that services share. Each is read from the variable ARCDOCK_<NAME>."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AnyHttpUrl,
    BeforeValidator,
    DirectoryPath,
    Field,
    IPvAnyAddress,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from arcdock.kernel.ids import RDI_NAME

PREFIX = "ARCDOCK_"


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


# A plain alias: pydantic-settings does not look for NoDecode inside a `type` statement.
_T = TypeVar("_T")
CommaSeparated = Annotated[list[_T], NoDecode, BeforeValidator(_split_at_commas)]
RdiName = Annotated[str, StringConstraints(pattern=f"^{RDI_NAME.pattern}$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    @classmethod
    def load(cls) -> Self:
        """Reads the environment and the files in ARCDOCK_SECRETS_DIR; exits on any mistake."""
        try:
            return cls(_secrets_dir=os.environ.get(f"{PREFIX}SECRETS_DIR"))
        except ValidationError as error:
            lines = [
                f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}"
                if fault["loc"]
                else fault["msg"].removeprefix("Value error, ")
                for fault in error.errors(include_input=False)
            ]
            raise SystemExit("\n".join(["Invalid settings:", *lines])) from None


class ServiceSettings(Settings):
    host: IPvAnyAddress = ip_address("127.0.0.1")
    """The address on which the service listens for gRPC."""
    port: Port = 50051
    """The port on which the service listens for gRPC."""
    internal_tls_dir: DirectoryPath | None = None
    """A folder with ca.crt, tls.crt and tls.key for mutual TLS between gateway and services."""
    mesh: bool = False
    """A service mesh provides mutual TLS, so the service may listen beyond loopback without."""
    require_certificates: bool = True
    """Requests through the gateway need a client certificate. Only loopback may go without."""
    rdis: CommaSeparated[RdiName] = []
    """The RDIs that exist, separated by commas. If there are none, any name is allowed."""
    work_dir: Path = Path(".arcdock/work")
    """A folder of this replica's own for indexes and large uploads. It may be lost at any time."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages that are logged."""
    probe_port: Port | None = None
    """A port that answers grpc.health.v1 alone and without TLS, as the kubelet needs."""
    drain_seconds: float = Field(0, ge=0)
    """How long to go on serving after SIGTERM, while callers learn to go elsewhere."""
    metrics_port: Port | None = None
    """A port that serves Prometheus metrics at /metrics."""
    otlp_endpoint: str | None = Field(None, pattern=r"^[\w.-]+:\d+$")
    """An OpenTelemetry collector's host:port, for traces by OTLP over gRPC without TLS."""

    @model_validator(mode="after")
    def _stays_private(self) -> Self:
        if self.host.is_loopback:
            return self
        if not (self.internal_tls_dir or self.mesh):
            raise ValueError(
                f"{PREFIX}HOST: to listen beyond loopback, set {PREFIX}INTERNAL_TLS_DIR, "
                f"or {PREFIX}MESH=true if a service mesh provides mutual TLS"
            )
        if not self.require_certificates:
            raise ValueError(f"{PREFIX}REQUIRE_CERTIFICATES: may be false on loopback only")
        return self


class CouchSettings(Settings):
    couchdb_url: AnyHttpUrl = AnyHttpUrl("http://127.0.0.1:5984")
    """CouchDB's address."""
    couchdb_user: str = "arcdock"
    """A CouchDB administrator, since the services create their databases."""
    couchdb_password: SecretStr
    """That user's password."""
    couchdb_prefix: Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9_-]*$")] = "arcdock"
    """The start of each database's name."""


class NatsSettings(Settings):
    nats_urls: CommaSeparated[str] = Field(["nats://127.0.0.1:4222"], min_length=1)
    """The NATS servers, separated by commas."""
    nats_token: SecretStr | None = None
    """The token that NATS asks for."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """The number of NATS servers that keep each stream."""


class IngestAddressSettings(Settings):
    ingest_address: str = "127.0.0.1:50051"
    """The ingest service as a gRPC target, such as dns:///ingest:50051. Calls go round robin."""
