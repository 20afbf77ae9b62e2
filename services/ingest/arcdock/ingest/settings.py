"""The settings of the ingest service."""

from pydantic import Field, HttpUrl

from arcdock.settings.rdis import RdiSettings
from arcdock.settings.shared import (
    CouchSettings,
    GitsyncAddressSettings,
    NatsSettings,
    ServiceSettings,
)


class IngestSettings(
    ServiceSettings, RdiSettings, CouchSettings, NatsSettings, GitsyncAddressSettings
):
    sweep_seconds: float = Field(10, gt=0)
    """How often owed syncs whose message was lost are published again."""
    public_url: HttpUrl | None = Field(None, max_length=500)
    """The address at which the world reaches the gateway. Without it, [nothing is
    public](public.md). The local stack sets it itself."""
    public_email: str = Field("unknown@example.invalid", pattern=r"^\S+@(\S+\.)+\S+$")
    """Whom harvesters may write to. OAI-PMH shows it to anyone."""
