"""The settings of the harvest service."""

from pydantic import Field

from arcdock.harvest.attention.settings import AttentionSettings
from arcdock.harvest.catalog.settings import CatalogSettings
from arcdock.harvest.pull.settings import PullSettings
from arcdock.settings.rdis import RdiSettings
from arcdock.settings.shared import (
    CouchSettings,
    GitsyncAddressSettings,
    IngestAddressSettings,
    NatsSettings,
    ServiceSettings,
)


class HarvestSettings(
    ServiceSettings,
    RdiSettings,
    CouchSettings,
    NatsSettings,
    IngestAddressSettings,
    GitsyncAddressSettings,
    PullSettings,
    CatalogSettings,
    AttentionSettings,
):
    harvest_idle_hours: float = Field(24, gt=0)
    """A harvest with no upload for this long becomes FAILED."""
    delete_missing: bool = False
    """Marks ARCs that stay missing as DELETED, and archives their projects."""
    delete_missing_days: float = Field(14, gt=0)
    """How long an ARC must have been missing for that."""
    upkeep_seconds: float = Field(60, gt=0)
    """How often idle harvests, interrupted endings and missing ARCs are looked after."""
