"""Prometheus metrics."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

from arcdock.kernel.errors import UnavailableError

log = logging.getLogger(__name__)

# Sets the gauges that are read from the store.
type Measure = Callable[[], Awaitable[None]]

REQUESTS = Counter("arcdock_requests", "Requests, by OK or an error's reason", ["method", "result"])
REQUEST_SECONDS = Histogram("arcdock_request_seconds", "The time to answer", ["method"])
UPLOADS = Counter("arcdock_uploads", "Crates received", ["rdi", "outcome"])
SYNC_RESULTS = Counter("arcdock_sync_results", "Syncs that ended", ["rdi", "result"])
ARCS = Gauge("arcdock_arcs", "Stored ARCs", ["rdi", "status"])
SYNCS = Gauge("arcdock_syncs", "Stored ARCs by sync state", ["rdi", "state"])
OLDEST_OWED = Gauge(
    "arcdock_oldest_owed_sync_age_seconds", "How long the oldest owed sync has waited", ["rdi"]
)
LAST_HARVEST = Gauge(
    "arcdock_last_completed_harvest_timestamp_seconds",
    "When the newest full harvest completed; with none yet, when the first harvest began",
    ["rdi"],
)
HELD_REMOVALS = Gauge("arcdock_held_removals", "ARCs whose marking awaits an operator", ["rdi"])
ATTENTION = Gauge("arcdock_attention_items", "Items that need attention", ["rdi", "kind"])


@asynccontextmanager
async def serving_metrics(host: str, port: int, measure: Measure | None) -> AsyncIterator[None]:
    from aiohttp import web  # Imported late, to save memory in processes that nobody scrapes.

    async def scrape(request: web.Request) -> web.Response:
        try:
            if measure:
                await measure()
        except UnavailableError as error:
            log.warning("The gauges keep their last values: %s", error)
        headers = {"Content-Type": prometheus_client.CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=prometheus_client.generate_latest(), headers=headers)

    app = web.Application()
    app.router.add_get("/metrics", scrape)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield
    finally:
        await runner.cleanup()
