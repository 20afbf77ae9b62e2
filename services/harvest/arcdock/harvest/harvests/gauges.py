"""How each RDI's harvests stand, for Prometheus. Every replica gives the same values."""

from contextlib import suppress

from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.kernel.errors import UnavailableError
from arcdock.telemetry import metrics


async def measure(index: HarvestIndex, absences: Absences) -> None:
    # Until its first full harvest, an RDI is overdue from its first attempt.
    waits_since = await index.first_starts()
    for harvest in await index.newest_of_each_rdi(None, full_only=True):
        waits_since[harvest.rdi] = harvest.completed_at or harvest.started_at
        with suppress(UnavailableError):  # While ingest is unavailable, the stored count is used.
            harvest = await absences.current(harvest)
        held = harvest.removals.count if harvest.is_held and harvest.removals else 0
        metrics.HELD_REMOVALS.labels(harvest.rdi).set(held)
    for rdi, time in waits_since.items():
        metrics.LAST_HARVEST.labels(rdi).set(time.timestamp())
