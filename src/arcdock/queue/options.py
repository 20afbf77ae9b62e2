"""How NATS is reached."""

from pydantic import BaseModel, Field, FilePath, SecretStr


class NatsOptions(BaseModel, frozen=True, use_attribute_docstrings=True):
    nats_urls: list[str]
    nats_token: SecretStr | None = None
    """The token that NATS asks for."""
    nats_credentials_file: FilePath | None = None
    """A .creds file with a user's JWT and seed, for a NATS that has accounts."""
    nats_ca_file: FilePath | None = None
    """The certificates of a private CA, in PEM. With it, NATS must offer TLS."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """The number of NATS servers that keep each stream."""
