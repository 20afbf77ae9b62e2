"""The gateway's settings."""

from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import DirectoryPath, Field, IPvAnyAddress, StringConstraints, model_validator

from arcdock.infra.settings import PREFIX, CommaSeparated, Port, Settings

Endpoints = CommaSeparated[Annotated[str, StringConstraints(pattern=r"^[\w.-]+:\d+$")]]


class GatewaySettings(Settings):
    gateway_host: IPvAnyAddress = ip_address("127.0.0.1")
    """The address on which the gateway listens."""
    gateway_port: Port = 8080
    """The port on which the gateway listens."""
    gateway_tls_dir: DirectoryPath | None = None
    """A folder with the gateway's tls.crt and tls.key, and the clients' CA as ca.crt."""
    internal_tls_dir: DirectoryPath | None = None
    """A folder with ca.crt, tls.crt and tls.key for mutual TLS between gateway and services."""
    ingest_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of ingest, separated by commas. A name stands for all its addresses."""
    harvest_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of harvest, likewise."""
    gitsync_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of gitsync, likewise."""

    @model_validator(mode="after")
    def _stays_private(self) -> Self:
        if not (self.gateway_host.is_loopback or self.gateway_tls_dir):
            raise ValueError(
                f"{PREFIX}GATEWAY_HOST: to listen beyond loopback, set {PREFIX}GATEWAY_TLS_DIR"
            )
        return self
