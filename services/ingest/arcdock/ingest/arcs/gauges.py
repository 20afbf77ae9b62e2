"""How the stored ARCs stand, for Prometheus. Every replica gives the same values."""

from arcdock.ingest.arcs.model.arc import ArcStatus, SyncState
from arcdock.ingest.arcs.ports import ArcIndex
from arcdock.kernel.clock import Clock
from arcdock.telemetry import metrics


async def measure(index: ArcIndex, clock: Clock) -> None:
    for counts in await index.counts(None):
        for status in (ArcStatus.ACTIVE, ArcStatus.MISSING, ArcStatus.DELETED):
            metrics.ARCS.labels(counts.rdi, status).set(getattr(counts, status.lower()))
        for state in SyncState:
            metrics.SYNCS.labels(counts.rdi, state).set(getattr(counts, state.lower()))
        waited = (clock() - counts.oldest_owed).total_seconds() if counts.oldest_owed else 0
        metrics.OLDEST_OWED.labels(counts.rdi).set(waited)
