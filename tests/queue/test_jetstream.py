"""What the sweep is told about a queue that NATS recovered only in part."""

import asyncio
import shutil
from contextlib import asynccontextmanager

from arcdock.queue.jetstream import SYNC_STREAM, Broker, sync_subject
from tests.support.waiting import eventually

SUBJECT = sync_subject("edal", large=False)


@asynccontextmanager
async def connected(stack):
    broker = Broker(stack.nats_settings())
    connection = asyncio.create_task(broker.run())
    await eventually(broker.is_up)
    await broker.ensure_streams()
    yield broker
    connection.cancel()
    await asyncio.wait([connection])


async def test_a_message_that_will_never_be_delivered_does_not_count(make_stack, tmp_path):
    """As after a SIGKILL: the acknowledgement was saved, and the message's removal was not."""
    stack = make_stack(only=["nats"])
    async with connected(stack) as broker:
        for _ in range(3):
            await broker.jetstream.publish(SUBJECT, b"owed")
        assert await broker.queue_lengths() == {SUBJECT: 3}
        [messages] = stack.path.glob(f"nats/jetstream/*/streams/{SYNC_STREAM}/msgs")
        shutil.copytree(messages, tmp_path / "before")
        source = await broker.jetstream.pull_subscribe(SUBJECT, "worker")
        for message in await source.fetch(2):
            await message.ack_sync()
    stack["nats"].stop()
    shutil.rmtree(messages)
    shutil.copytree(tmp_path / "before", messages)
    stack["nats"].start()
    async with connected(stack) as broker:
        assert await broker.queue_lengths() == {SUBJECT: 1}
