"""The settings of the ingest service."""

from pydantic import Field

from arcdock.settings.shared import CouchSettings, NatsSettings, ServiceSettings


class IngestSettings(ServiceSettings, CouchSettings, NatsSettings):
    sweep_seconds: float = Field(10, gt=0)
    """How often owed syncs whose message was lost are published again."""
    keep_history: bool = True
    """Keeps the revisions that uploads replace. Turn it off while replicas of 0.1.0 still run,
    which cannot read an ARC that has any."""
