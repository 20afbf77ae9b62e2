"""Taking messages from a real NATS."""

import asyncio
import time
from contextlib import asynccontextmanager

from arcdock.contracts.syncs import Lane
from arcdock.gitsync.sync.adapters.queues import Queues
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.queue.jetstream import sync_subject
from tests.queue.servers import broker_of, in_background, nats_server
from tests.support.waiting import eventually


@asynccontextmanager
async def consuming(folder, sync, lanes, limits=""):
    """Queues one message for each of `lanes`, before anything consumes."""
    with nats_server(folder, f'jetstream {{ store_dir: ".", limits {{ {limits} }} }}') as server:
        broker = broker_of(server)
        async with in_background(broker.run()):
            await eventually(broker.is_up)
            await broker.ensure_streams()
            for number, lane in enumerate(lanes):
                await broker.jetstream.publish(sync_subject("a.b", lane), b"%064d" % number)
            backend = Backend(lambda: None, connections=1, retry_seconds=1)
            queues = Queues(
                broker, sync, backend, workers=1, retry_seconds=1, upgrades_per_minute=1200
            )
            async with in_background(queues.run()):
                yield


async def test_fetches_keep_to_the_servers_limit(tmp_path):
    """A larger fetch is refused in a way that looks like an empty queue, and takes 0.25 s."""
    done = set()

    async def sync(arc_id, rdi, lane):
        done.add((arc_id, rdi))

    async with consuming(tmp_path, sync, [Lane.SMALL] * 200, "max_request_batch: 10"):
        await eventually(lambda: asyncio.sleep(0, len(done) == 200), 20)
    assert {rdi for _, rdi in done} == {"a.b"}


async def test_an_upgrade_goes_behind_uploads_and_at_its_rate(tmp_path):
    started = []

    async def sync(arc_id, rdi, lane):
        started.append((lane, time.monotonic()))
        await asyncio.sleep(0.1 if lane is Lane.LARGE else 0)

    async with consuming(tmp_path, sync, [Lane.BACKGROUND] * 8 + [Lane.LARGE] * 8):
        await eventually(lambda: asyncio.sleep(0, len(started) == 16), 20)
    # One may have begun before the uploads were seen.
    assert [lane for lane, _ in started[-7:]] == [Lane.BACKGROUND] * 7
    assert started[-1][1] - started[-7][1] > 5 * 0.05
