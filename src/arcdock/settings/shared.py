"""The settings that services share. Each is read from the variable ARCDOCK_<NAME>."""

import os
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from arcdock.kernel.ids import RDI_NAME
from arcdock.queue.options import NatsOptions
from arcdock.rpc.options import ServerOptions
from arcdock.sources.fallbacks.llm.options import ModelOptions
from arcdock.store.options import CouchOptions

PREFIX = "ARCDOCK_"


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


# A plain alias: pydantic-settings does not look for NoDecode inside a `type` statement.
_T = TypeVar("_T")
CommaSeparated = Annotated[list[_T], NoDecode, BeforeValidator(_split_at_commas)]
RdiName = Annotated[str, StringConstraints(pattern=f"^{RDI_NAME.pattern}$")]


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


class ServiceSettings(Settings, ServerOptions):
    mesh: bool = False
    """A service mesh provides mutual TLS, so the service may listen beyond loopback without."""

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


class CouchSettings(Settings, CouchOptions):
    pass


class ModelSettings(Settings, ModelOptions):
    pass


class CommitSettings(Settings):
    commit_name: str = Field("arcdock", pattern=r"^[^\s<>]+( [^\s<>]+)*$")
    """The author and committer of each commit."""
    commit_email: str = Field("arcdock@localhost", pattern=r"^[^\s<>@]+@[^\s<>@]+$")
    """Their address. GitLab's push rules may ask for that of the token's user."""

    @property
    def committer(self) -> str:
        return f"{self.commit_name} <{self.commit_email}>"


class NatsSettings(Settings, NatsOptions):
    nats_urls: CommaSeparated[str] = Field(["nats://127.0.0.1:4222"], min_length=1)
    """The NATS servers, separated by commas."""


class GitsyncAddressSettings(Settings):
    gitsync_address: str = "127.0.0.1:50053"
    """The gitsync service as a gRPC target, for /v3/health and for the ledger in git."""


class IngestAddressSettings(Settings):
    ingest_address: str = "127.0.0.1:50051"
    """The ingest service as a gRPC target, such as dns:///ingest:50051. Calls go round robin."""
