"""The NATS connection, and the streams and subjects by which services meet."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator

import nats.errors
from google.protobuf.message import Message
from nats.aio.client import Client
from nats.js.api import DiscardPolicy, RetentionPolicy, StreamConfig
from nats.js.errors import BadRequestError, NotFoundError

from arcdock.kernel.errors import UnavailableError
from arcdock.queue.options import NatsOptions
from arcdock.rpc.messages import as_json
from arcdock.telemetry.traces import trace_headers

log = logging.getLogger(__name__)

# A message is an arc_id: "this ARC may be owed a sync". Each subject is a queue of its own.
SYNC_STREAM = "ARCDOCK_SYNC"
SYNC_SUBJECTS = "arcdock.sync.>"
EVENT_STREAM = "ARCDOCK_EVENTS"


def sync_subject(rdi: str, *, large: bool) -> str:
    return f"arcdock.sync.{'large' if large else 'small'}.{rdi.replace('.', '~')}"


@contextlib.contextmanager
def reaching_nats() -> Iterator[None]:
    try:
        yield
    except (nats.errors.Error, TimeoutError, OSError) as error:
        raise UnavailableError("NATS cannot be reached.") from error


class Broker:
    """Connects in the background and for ever: no request waits for NATS or fails with it."""

    def __init__(self, options: NatsOptions) -> None:
        self._options = options
        self.client = Client()
        self.jetstream = self.client.jetstream(timeout=3)

    async def run(self) -> None:
        token = self._options.nats_token
        try:
            await self.client.connect(
                self._options.nats_urls,
                token=token.get_secret_value() if token else None,
                max_reconnect_attempts=-1,
                reconnect_time_wait=1,
                ping_interval=10,
                error_cb=self._log_error,
                reconnected_cb=self._prepare,
            )
            await self._prepare()
            await asyncio.Event().wait()
        finally:
            with contextlib.suppress(UnavailableError), reaching_nats():
                if self.client.is_connected:
                    await self.client.close()

    async def _log_error(self, error: Exception) -> None:
        log.warning("NATS: %r", error)

    async def _prepare(self) -> None:
        with contextlib.suppress(UnavailableError):  # The sweep tries again.
            await self.ensure_streams()

    async def is_up(self) -> bool:
        if not self.client.is_connected:
            return False
        with reaching_nats():
            await self.client.flush()
        return True

    async def ensure_streams(self) -> None:
        """Creates what is absent, since NATS may have lost everything. Leaves the rest alone."""
        if not self.client.is_connected:
            raise UnavailableError("NATS cannot be reached.")
        streams = (
            StreamConfig(
                name=SYNC_STREAM,
                subjects=[SYNC_SUBJECTS],
                retention=RetentionPolicy.WORK_QUEUE,
                discard=DiscardPolicy.NEW,
                num_replicas=self._options.nats_replicas,
            ),
            StreamConfig(
                name=EVENT_STREAM,
                subjects=["arcdock.events.>"],
                max_age=7 * 24 * 3600,
                max_bytes=256 << 20,
                num_replicas=self._options.nats_replicas,
            ),
        )
        with reaching_nats():
            for stream in streams:
                try:
                    await self.jetstream.stream_info(str(stream.name))
                except NotFoundError:
                    with contextlib.suppress(BadRequestError):  # Another replica was faster.
                        await self.jetstream.add_stream(stream)

    async def queue_lengths(self) -> dict[str, int]:
        """The number of unacknowledged sync messages on each subject that has any."""
        await self.ensure_streams()
        with reaching_nats():
            info = await self.jetstream.stream_info(SYNC_STREAM, subjects_filter=SYNC_SUBJECTS)
            lengths, listed = dict(info.state.subjects or {}), 0
            # After a crash NATS may keep messages that were acknowledged, and never delivers them.
            while lengths and listed < info.state.consumer_count:
                consumers = await self.jetstream.consumers_info(SYNC_STREAM, offset=listed)
                listed += len(consumers) or info.state.consumer_count
                for consumer in consumers:
                    if (subject := consumer.config.filter_subject or "") in lengths:
                        to_come = (consumer.num_pending or 0) + (consumer.num_ack_pending or 0)
                        lengths[subject] = min(lengths[subject], to_come)
        return {subject: length for subject, length in lengths.items() if length}

    async def send(self, subject: str, payload: bytes) -> None:
        """Publishes without waiting for an acknowledgement, or not at all if NATS is away."""
        if self.client.is_connected:
            with contextlib.suppress(nats.errors.Error):
                await self.client.publish(subject, payload, headers=trace_headers() or None)

    async def announce(self, event: str, message: Message) -> None:
        await self.send(f"arcdock.events.{event}", as_json(message))
