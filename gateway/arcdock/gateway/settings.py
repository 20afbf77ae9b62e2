"""The gateway's settings."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import (
    DirectoryPath,
    Field,
    FilePath,
    HttpUrl,
    IPvAnyAddress,
    IPvAnyNetwork,
    Json,
    SecretStr,
    StringConstraints,
    model_validator,
)
from pydantic_settings import NoDecode

from arcdock.kernel.caller import READ_ONLY
from arcdock.kernel.ids import RDI_NAME
from arcdock.rpc.options import Endpoint, Port, ProcessOptions
from arcdock.settings.shared import PREFIX, CommaSeparated, Settings

Endpoints = CommaSeparated[Endpoint]
Entry = Annotated[str, StringConstraints(pattern=rf"^({READ_ONLY})?(\*|{RDI_NAME.pattern})$")]
# The first setting of a feature, and those without which it would be useless or unsafe.
_NEEDS = {
    "proxy_port": ("trusted_proxies", "gateway_tls_dir"),
    "oidc_issuer": ("oidc_client_id", "oidc_client_secret", "oidc_groups", "gateway_tls_dir"),
    "oidc_client_id": ("oidc_issuer",),
}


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
    public_rate: int = Field(30, ge=1, le=100_000)
    """The requests a second that one address may make of [the public side](public.md#limits)."""
    proxy_port: Port | None = None
    """A second port, in plain HTTP, for a proxy that ends TLS and passes the certificate on."""
    trusted_proxies: CommaSeparated[IPvAnyNetwork] = Field([])
    """The address ranges that may connect to that port, separated by commas."""
    proxy_header: Literal["ssl-client-cert", "x-forwarded-client-cert"] = "ssl-client-cert"
    """The header in which the proxy gives the client's certificate."""
    oidc_issuer: HttpUrl | None = None
    """An OpenID Connect provider, such as GitLab's address, at which people sign in."""
    oidc_client_id: str | None = None
    """The id of arcdock's application there."""
    oidc_client_secret: SecretStr | None = None
    """That application's secret. A new one ends all sessions."""
    oidc_groups: Annotated[Json[dict[str, list[Entry]]] | None, NoDecode] = None
    """Each group's rights, as a JSON object from its name to entries as in a certificate."""
    oidc_scopes: CommaSeparated[str] = Field(["openid", "profile"])
    """The scopes to ask for, separated by commas. Some providers need `groups` too."""
    oidc_ca_file: FilePath | None = None
    """The certificates of the provider's private CA, in PEM."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for first, others in _NEEDS.items():
            missing = [f"{PREFIX}{name.upper()}" for name in others if not getattr(self, name)]
            if missing and getattr(self, first):
                raise ValueError(f"{PREFIX}{first.upper()}: also set {', '.join(missing)}")
        issuer = self.oidc_issuer
        if issuer and issuer.scheme != "https" and issuer.host not in ("localhost", "127.0.0.1"):
            raise ValueError(f"{PREFIX}OIDC_ISSUER: beyond loopback it must be an https address")
        return self

    @model_validator(mode="after")
    def _stays_private(self) -> Self:
        if not (self.gateway_host.is_loopback or self.gateway_tls_dir):
            raise ValueError(
                f"{PREFIX}GATEWAY_HOST: to listen beyond loopback, set {PREFIX}GATEWAY_TLS_DIR"
            )
        return self
