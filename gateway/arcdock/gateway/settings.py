"""The gateway's settings."""

from ipaddress import ip_address
from typing import Self

from pydantic import DirectoryPath, Field, IPvAnyAddress, model_validator

from arcdock.rpc.options import Endpoint, Port, ProcessOptions
from arcdock.settings.shared import PREFIX, CommaSeparated, Settings

Endpoints = CommaSeparated[Endpoint]


class GatewaySettings(Settings, ProcessOptions):
    gateway_host: IPvAnyAddress = ip_address("127.0.0.1")
    """The address on which the gateway listens."""
    gateway_port: Port = 8080
    """The port on which the gateway listens."""
    gateway_tls_dir: DirectoryPath | None = None
    """A folder with the gateway's tls.crt and tls.key, and the clients' CA as ca.crt."""
    ingest_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of ingest, separated by commas. A name stands for all its addresses."""
    harvest_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of harvest, likewise."""
    gitsync_endpoints: Endpoints = Field(min_length=1)
    """Each host:port of gitsync, likewise."""
    gateway_connection_seconds: float | None = Field(None, ge=0.001)
    """After this long a client is asked to connect anew, so it leaves a gateway that will stop."""
    trace_ratio: float = Field(0.01, ge=0, le=1)
    """The share of requests that are traced, if there is a collector. Clients have no say."""

    @model_validator(mode="after")
    def _stays_private(self) -> Self:
        if not (self.gateway_host.is_loopback or self.gateway_tls_dir):
            raise ValueError(
                f"{PREFIX}GATEWAY_HOST: to listen beyond loopback, set {PREFIX}GATEWAY_TLS_DIR"
            )
        return self
