"""How NATS is reached."""

from pydantic import BaseModel, Field, SecretStr


class NatsOptions(BaseModel, frozen=True, use_attribute_docstrings=True):
    nats_urls: list[str]
    nats_token: SecretStr | None = None
    """The token that NATS asks for."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """The number of NATS servers that keep each stream."""
