"""How each RDI's harvests stand, for Prometheus. Every replica gives the same values."""

from arcdock.harvest.ports import HarvestIndex
from arcdock.telemetry import metrics


async def measure(index: HarvestIndex) -> None:
    for harvest in await index.newest_of_each_rdi(None, full_only=True):
        ended = harvest.completed_at or harvest.started_at
        metrics.LAST_HARVEST.labels(harvest.rdi).set(ended.timestamp())
        held = harvest.removals.count if harvest.is_held and harvest.removals else 0
        metrics.HELD_REMOVALS.labels(harvest.rdi).set(held)
