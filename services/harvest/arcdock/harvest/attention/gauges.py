"""What needs attention, for Prometheus. Every replica gives the same values."""

from contextlib import suppress
from itertools import product

from arcdock.harvest.attention.model.item import Kind
from arcdock.harvest.attention.use_cases.listing import Listing
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.errors import UnavailableError
from arcdock.telemetry import metrics


async def measure(listing: Listing) -> None:
    with suppress(UnavailableError):
        overview = await listing.overview(OPERATOR)
        metrics.ATTENTION.clear()
        for status, kind in product(overview.rdis, Kind):
            metrics.ATTENTION.labels(status.arcs.rdi, kind).set(0)
        for item in overview.items:
            metrics.ATTENTION.labels(item.rdi, item.kind).inc()
