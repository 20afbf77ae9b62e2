"""The NATS connection, and the streams and subjects by which services meet."""

import asyncio
import contextlib
import json
import logging
import ssl
import time
from collections.abc import Awaitable, Callable, Iterator

import nats.errors
from google.protobuf.message import Message
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, DiscardPolicy, RetentionPolicy, StreamConfig
from nats.js.errors import APIError, NotFoundError

from arcdock.contracts.syncs import Backlog, Lane
from arcdock.kernel.errors import UnavailableError
from arcdock.queue.options import NatsOptions
from arcdock.rpc.messages import as_json
from arcdock.telemetry.traces import trace_headers

log = logging.getLogger(__name__)

# A message is an arc_id: "this ARC may be owed a sync". Each subject is a queue of its own.
SYNC_STREAM = "ARCDOCK_SYNC"
SYNC_SUBJECTS = "arcdock.sync.>"
EVENT_STREAM = "ARCDOCK_EVENTS"
# Heartbeats are kept in no stream, since only the latest matters.
HEARTBEAT_SUBJECT = "arcdock.heartbeat.gitsync"
HEARTBEAT_SECONDS = 2

_EVENTS = "arcdock.events.>"
_EVENTS_AT_ONCE = 500
_UNREACHABLE = "NATS cannot be reached."
_RECONNECT_SECONDS = 1
# NATS's refusal of a message is reported for this long. The sweep publishes that message again, so
# a refusal that still holds is renewed in time.
_REFUSAL_SECONDS = 30
_NAME_IN_USE = 10058


def sync_subject(rdi: str, lane: Lane) -> str:
    return f"arcdock.sync.{lane}.{rdi.replace('.', '~')}"


@contextlib.contextmanager
def reaching_nats() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise UnavailableError(f"NATS refuses: {error.description or 'no JetStream'}.") from error
    except (nats.errors.Error, TimeoutError, OSError) as error:
        raise UnavailableError(_UNREACHABLE) from error


class Broker:
    """Connects in the background and for ever: no request waits for NATS or fails with it."""

    def __init__(self, options: NatsOptions) -> None:
        self._options = options
        self._new_client()
        self.connected_at = time.monotonic()
        self._acks = self.client.new_inbox()
        self._listeners: dict[str, Callable[[Msg], Awaitable[None]]] = {
            f"{self._acks}.*": self._on_ack
        }
        # By stream: why NATS last refused to make it or to add to it, and when.
        self._refusals: dict[str, tuple[str, float]] = {}

    def listen(self, subject: str, handle: Callable[[str, bytes], None]) -> None:
        """Call it before `run`. `handle` takes a message's subject and payload."""

        async def on_message(message: Msg) -> None:
            handle(message.subject, message.data)

        self._listeners[subject] = on_message

    async def run(self) -> None:
        """Keeps a connection. The client reconnects by itself, except after the server's -ERR."""
        while True:
            try:
                await self._connect()
                while not self.client.is_closed:
                    await asyncio.sleep(_RECONNECT_SECONDS)
                log.warning("NATS closed the connection: %r", self.client.last_error)
            except Exception as error:  # A bad credentials file raises what its parser does.
                await self._log_error(error)
            finally:
                with contextlib.suppress(UnavailableError), reaching_nats():
                    if self.client.is_connected:
                        await self.client.close()
            await asyncio.sleep(_RECONNECT_SECONDS)
            self._new_client()

    @property
    def fault(self) -> str | None:
        """Why no sync can be queued now."""
        if not self.client.is_connected:
            return _UNREACHABLE
        return self._refusal_of(SYNC_STREAM)

    async def is_up(self) -> bool:
        if self.fault:
            return False
        with reaching_nats():
            await self.client.flush()
        return True

    async def ensure_streams(self) -> None:
        """Creates what is absent, since NATS may have lost everything. Leaves the rest alone."""
        if not self.client.is_connected:
            raise UnavailableError(_UNREACHABLE)
        with contextlib.suppress(UnavailableError):  # Syncs need no events.
            await self._ensure(
                StreamConfig(
                    name=EVENT_STREAM,
                    subjects=[_EVENTS],
                    max_age=7 * 24 * 3600,
                    max_bytes=256 << 20,
                )
            )
        await self._ensure(
            StreamConfig(
                name=SYNC_STREAM,
                subjects=[SYNC_SUBJECTS],
                retention=RetentionPolicy.WORK_QUEUE,
                discard=DiscardPolicy.NEW,
            )
        )

    async def backlogs(self) -> dict[str, Backlog]:
        """By subject, each queue of syncs that has messages to come."""
        await self.ensure_streams()
        with reaching_nats():
            info = await self.jetstream.stream_info(SYNC_STREAM, subjects_filter=SYNC_SUBJECTS)
            lengths, last, listed = info.state.subjects or {}, info.state.last_seq, 0
            found = {subject: Backlog(length, 0, 0, last) for subject, length in lengths.items()}
            # The consumers' counts are preferred, since after a crash NATS may keep messages that
            # were acknowledged, and never delivers them.
            while found and listed < info.state.consumer_count:
                consumers = await self.jetstream.consumers_info(SYNC_STREAM, offset=listed)
                listed += len(consumers) or info.state.consumer_count
                for consumer in consumers:
                    if (subject := consumer.config.filter_subject or "") in found:
                        found[subject] = Backlog(
                            consumer.num_pending or 0,
                            consumer.num_ack_pending or 0,
                            consumer.delivered.stream_seq if consumer.delivered else 0,
                            last,
                        )
        return {name: one for name, one in found.items() if one.undelivered or one.unacknowledged}

    async def max_batch(self, consumer: str) -> int | None:
        """The server's limit on one fetch, which nats-py leaves out of a consumer's settings."""
        with reaching_nats():
            reply = await self.client.request(
                f"$JS.API.CONSUMER.INFO.{SYNC_STREAM}.{consumer}", timeout=3
            )
        return json.loads(reply.data).get("config", {}).get("max_batch") or None

    async def send(self, subject: str, payload: bytes, stream: str | None = None) -> None:
        """Publishes, or drops the message if NATS is down. A stream's refusal is noted later."""
        if self.client.is_connected:
            reply = f"{self._acks}.{stream}" if stream else ""
            with contextlib.suppress(nats.errors.Error):
                await self.client.publish(subject, payload, reply, trace_headers() or None)

    async def announce(self, event: str, message: Message) -> None:
        await self.send(f"arcdock.events.{event}", as_json(message), EVENT_STREAM)

    async def delete_events(self, is_wanted: Callable[[bytes], bool]) -> None:
        """Reads all events so far and deletes the matching ones, which NATS then overwrites."""
        if not self.client.is_connected:
            raise UnavailableError(_UNREACHABLE)
        config = ConsumerConfig(ack_policy=AckPolicy.ALL, inactive_threshold=60)
        with reaching_nats():
            try:
                await self.jetstream.stream_info(EVENT_STREAM)
            except NotFoundError:  # NATS has refused to create the stream, so it holds no event.
                return
            events = await self.jetstream.pull_subscribe(
                _EVENTS, stream=EVENT_STREAM, config=config
            )
            try:
                left = (await events.consumer_info()).num_pending or 0
                while left > 0:
                    batch = await events.fetch(min(left, _EVENTS_AT_ONCE))
                    for event in batch:
                        if is_wanted(event.data):
                            await self._delete_event(event.metadata.sequence.stream)
                    await batch[-1].ack()
                    left = min(left - len(batch), batch[-1].metadata.num_pending)
            finally:
                await events.unsubscribe()

    async def _delete_event(self, sequence: int) -> None:
        try:
            await self.jetstream.delete_msg(EVENT_STREAM, sequence)
        except APIError as error:
            # "No message found" means that another replica was faster.
            if "no message found" not in str(error.description):
                raise

    def _new_client(self) -> None:
        self.client = Client()
        self.jetstream = self.client.jetstream(timeout=3)

    async def _connect(self) -> None:
        options, ca_file = self._options, self._options.nats_ca_file
        await self.client.connect(
            list(options.nats_urls),
            token=options.nats_token.get_secret_value() if options.nats_token else None,
            user_credentials=options.nats_credentials_file,
            tls=ssl.create_default_context(cafile=ca_file) if ca_file else None,
            max_reconnect_attempts=-1,
            reconnect_time_wait=_RECONNECT_SECONDS,
            ping_interval=10,
            error_cb=self._log_error,
            reconnected_cb=self._prepare,
        )
        for subject, on_message in self._listeners.items():
            await self.client.subscribe(subject, cb=on_message)
        await self._prepare()

    async def _log_error(self, error: Exception) -> None:
        log.warning("NATS: %r", error)

    async def _prepare(self) -> None:
        self.connected_at = time.monotonic()
        with contextlib.suppress(UnavailableError):  # The sweep tries again.
            await self.ensure_streams()

    async def _ensure(self, stream: StreamConfig) -> None:
        name = str(stream.name)
        with reaching_nats():
            try:
                try:
                    await self.jetstream.stream_info(name)
                except NotFoundError:
                    await self.jetstream.add_stream(
                        stream, num_replicas=self._options.nats_replicas
                    )
                    self._refusals.pop(name, None)
            except APIError as error:
                # "Name in use" means that another replica was faster.
                if error.err_code != _NAME_IN_USE:
                    self._refused(name, error.description or "no JetStream")
                    raise

    async def _on_ack(self, message: Msg) -> None:
        stream = message.subject.rpartition(".")[2]
        if not message.data:
            self._refused(stream, "it does not exist")
        elif b'"error"' in message.data:
            self._refused(stream, json.loads(message.data)["error"].get("description"))
        else:
            self._refusals.pop(stream, None)

    def _refused(self, stream: str, reason: str) -> None:
        refusal = f"NATS refuses the stream {stream}: {reason}."
        if refusal != self._refusal_of(stream):
            log.warning("%s", refusal)
        self._refusals[stream] = refusal, time.monotonic()

    def _refusal_of(self, stream: str) -> str | None:
        refusal, at = self._refusals.get(stream, (None, 0))
        return refusal if time.monotonic() < at + _REFUSAL_SECONDS else None
