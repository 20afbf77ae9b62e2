"""The broker, on real NATS servers that crash, refuse and ask for credentials."""

import asyncio
import shutil
from contextlib import asynccontextmanager

from arcdock.contracts.syncs import Lane
from arcdock.local.certificates import Authority
from arcdock.queue.jetstream import SYNC_STREAM, Broker, sync_subject
from tests.queue.servers import broker_of, in_background, nats_server, with_accounts
from tests.support.waiting import eventually

SUBJECT = sync_subject("edal", Lane.SMALL)
JETSTREAM = 'jetstream { store_dir: "." }'


async def undelivered(broker):
    return {subject: one.undelivered for subject, one in (await broker.backlogs()).items()}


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
        assert await undelivered(broker) == {SUBJECT: 3}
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
        assert await undelivered(broker) == {SUBJECT: 1}


async def test_a_fatal_error_from_the_server_is_outlived(tmp_path):
    heard = []
    with nats_server(tmp_path, JETSTREAM) as server:
        broker = broker_of(server)
        broker.listen("greeting", lambda _, payload: heard.append(payload))
        async with in_background(broker.run()):
            await eventually(broker.is_up)
            first = broker.client
            await first.publish("x" * 5000)  # -ERR 'Maximum Control Line Exceeded'

            async def is_heard():
                await broker.send("greeting", b"hello")
                return first.is_closed and broker.client is not first and heard

            await eventually(is_heard, 20)


async def test_a_stream_that_refuses_messages_says_why_until_it_takes_them(tmp_path):
    with nats_server(tmp_path, JETSTREAM) as server:
        broker = broker_of(server)
        async with in_background(broker.run()):
            await eventually(broker.is_up)
            await broker.ensure_streams()
            stream = (await broker.jetstream.stream_info(SYNC_STREAM)).config
            await broker.jetstream.update_stream(stream, max_msgs=1)

            async def fault_after_sending():
                await broker.send(SUBJECT, b"owed", SYNC_STREAM)
                return broker.fault

            assert "maximum messages exceeded" in await eventually(fault_after_sending, 10)
            assert not await broker.is_up()
            # After a purge, a message that was still on its way could fill the stream again.
            await broker.jetstream.update_stream(stream, max_msgs=-1)
            await broker.send(SUBJECT, b"owed", SYNC_STREAM)
            await eventually(broker.is_up, 10)


async def test_a_stream_that_cannot_be_made_says_why(tmp_path):
    with nats_server(tmp_path, JETSTREAM) as server:
        broker = broker_of(server, nats_replicas=3)
        async with in_background(broker.run()):
            await eventually(lambda: asyncio.sleep(0, "replicas" in (broker.fault or "")), 10)


async def test_syncs_need_no_stream_of_events(tmp_path):
    with nats_server(tmp_path, 'jetstream { store_dir: ".", max_file_store: 10MB }') as server:
        broker = broker_of(server)
        async with in_background(broker.run()):
            await eventually(broker.is_up)
            assert await broker.backlogs() == {}
            assert [one.config.name for one in await broker.jetstream.streams_info()] == [
                SYNC_STREAM
            ]
            await broker.jetstream.publish(SUBJECT, b"owed")
            assert await undelivered(broker) == {SUBJECT: 1}


async def test_a_private_ca_and_a_credentials_file(tmp_path):
    pair = Authority(tmp_path / "tls").issue_server()
    accounts, credentials = with_accounts(tmp_path)
    tls = f'tls {{ cert_file: "{pair.certificate}", key_file: "{pair.key}" }}'
    both = {"nats_ca_file": tmp_path / "tls/ca.crt", "nats_credentials_file": credentials}
    with nats_server(tmp_path, f"{accounts}\n{tls}") as server:
        lacking = [broker_of(server, **{name: value}) for name, value in both.items()]
        broker = broker_of(server, **both)
        async with in_background(*(one.run() for one in (*lacking, broker))):
            await eventually(lambda: asyncio.sleep(0, broker.client.is_connected), 10)
            for one in lacking:
                await eventually(lambda one=one: asyncio.sleep(0, one.client.last_error), 10)
            assert not any(one.client.is_connected for one in lacking)
