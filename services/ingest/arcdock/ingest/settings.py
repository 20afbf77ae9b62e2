"""The settings of the ingest service."""

from pydantic import Field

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
