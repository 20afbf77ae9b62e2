"""Takes ARC ids from JetStream, each queue at its own pace, and acknowledges what is done."""

import asyncio
import hashlib
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Protocol

import nats.errors
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

from arcdock.gitsync.errors import TransientError
from arcdock.gitsync.use_cases.backend import Backend, backoff
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.ids import ARC_ID
from arcdock.queue.jetstream import SYNC_STREAM, SYNC_SUBJECTS, Broker, reaching_nats
from arcdock.telemetry import logs, traces

log = logging.getLogger(__name__)

# A dead replica's messages return after _ACK_WAIT; a live one renews its own at each tick.
TICK_SECONDS = 2
_ACK_WAIT = 7
_IDLE_SECONDS = 2
_BRIEF_SECONDS = 0.25
_SMALL_WINDOW = 128


class Sync(Protocol):
    async def __call__(self, arc_id: str, rdi: str, *, large: bool) -> None: ...


class _Queue:
    def __init__(self, subject: str, large_window: int) -> None:
        self.subject = subject
        size, _, self.rdi = subject.removeprefix(SYNC_SUBJECTS[:-1]).partition(".")
        self.large = size == "large"
        self.window = large_window if self.large else _SMALL_WINDOW
        # An RDI's name may be longer than a consumer's.
        self.consumer = f"{size}-{hashlib.sha256(subject.encode()).hexdigest()[:24]}"
        self.source: JetStreamContext.PullSubscription | None = None
        self.held = 0
        self.freed = asyncio.Event()
        self.may_have_more = False
        self.consuming = False


class Queues:
    def __init__(
        self, broker: Broker, sync: Sync, backend: Backend, *, workers: int, retry_seconds: float
    ) -> None:
        self._broker = broker
        self._sync = sync
        self._backend = backend
        self._large_window = 2 * workers
        self._retry_seconds = retry_seconds
        self._queues: dict[str, _Queue] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: dict[int, Msg] = {}
        self._seen_before: set[int] = set()

    async def run(self) -> None:
        while not self._broker.client.is_connected:
            await asyncio.sleep(0.1)
        # Listening to each publish starts an idle queue at once; `discover` finds the rest.
        await self._broker.client.subscribe(SYNC_SUBJECTS, cb=self._on_publish)
        try:
            while True:
                with suppress(UnavailableError):
                    await self.discover()
                await asyncio.sleep(TICK_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()

    async def discover(self) -> None:
        for subject in await self._broker.queue_lengths():
            self._wake(subject)

    async def renew(self) -> None:
        """Tells NATS which messages, held since before the last call, are still worked on."""
        slow = [self._held[key] for key in self._seen_before & self._held.keys()]
        self._seen_before = set(self._held)
        with suppress(nats.errors.Error):
            for message in slow if self._broker.client.is_connected else ():
                await message.in_progress()

    async def _on_publish(self, message: Msg) -> None:
        self._wake(message.subject)

    def _wake(self, subject: str) -> None:
        if subject not in self._queues:
            self._queues[subject] = _Queue(subject, self._large_window)
        queue = self._queues[subject]
        queue.may_have_more = True
        if not queue.consuming:
            queue.consuming = True
            self._start(self._consume(queue))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _consume(self, queue: _Queue) -> None:
        """Declares the consumer whenever it was idle, since NATS may have lost it."""
        jetstream = self._broker.jetstream
        config = ConsumerConfig(
            durable_name=queue.consumer,
            filter_subject=queue.subject,
            ack_wait=_ACK_WAIT,
            max_ack_pending=-1,
        )
        try:
            while queue.may_have_more:
                with reaching_nats():
                    await jetstream.add_consumer(SYNC_STREAM, config)
                    # Kept for good: a message may arrive just after a fetch has given up.
                    queue.source = queue.source or await jetstream.pull_subscribe_bind(
                        queue.consumer, SYNC_STREAM
                    )
                    await self._drain(queue, queue.source)
        except UnavailableError as error:
            log.warning("The queue %s must wait: %r", queue.subject, error.__cause__)
            await asyncio.sleep(self._retry_seconds)
        finally:
            queue.consuming = False

    async def _drain(self, queue: _Queue, source: JetStreamContext.PullSubscription) -> None:
        waiting = 0
        while True:
            room = await self._room(queue)
            queue.may_have_more = False
            # A fetch waits for all that it asks for, so ask for what is known to be there.
            count = max(min(room, waiting), 1)
            try:
                messages = await source.fetch(
                    count, _IDLE_SECONDS if count == 1 else _BRIEF_SECONDS
                )
            except TimeoutError:
                if count == 1:
                    return
                messages, waiting = [], 0  # Another replica took them.
            for message in messages:
                queue.held += 1
                self._held[id(message)] = message
                self._start(self._handle(queue, message))
                waiting = message.metadata.num_pending

    async def _room(self, queue: _Queue) -> int:
        """Waits for room for many, so that their crates are read in one call."""
        while True:
            if pause := self._backend.pause:
                await asyncio.sleep(pause)
                continue
            window = 1 if self._backend.is_recovering else queue.window
            if window - queue.held >= (1 if queue.large else max(window // 2, 1)):
                return window - queue.held
            queue.freed.clear()
            await queue.freed.wait()

    async def _handle(self, queue: _Queue, message: Msg) -> None:
        try:
            delay = await self._attempt(queue, message)
            with suppress(nats.errors.Error):  # Then it comes again, and finds nothing owed.
                await (message.ack() if delay is None else message.nak(delay))
        finally:
            del self._held[id(message)]
            queue.held -= 1
            queue.freed.set()

    async def _attempt(self, queue: _Queue, message: Msg) -> float | None:
        """Gives the seconds after which the message is to come again, if it is to."""
        arc_id = message.data.decode(errors="replace")
        at_least = 0.0
        try:
            if ARC_ID.fullmatch(arc_id):
                with traces.continued("sync", message.headers):
                    logs.about(arc_id=arc_id, rdi=queue.rdi)
                    await self._sync(arc_id, queue.rdi, large=queue.large)
            return None
        except TransientError as error:
            if self._backend.pause:
                return self._backend.pause + self._wait_of(message)
            log.warning("The sync must wait: %s", error)
            at_least = error.retry_after
        except UnavailableError as error:
            log.warning("The sync must wait: %s", error)
            # The store is away. Keeping the place stops the queue from racing through its backlog.
            await asyncio.sleep(self._retry_seconds)
        except Exception:
            log.exception("The sync failed, and will be tried again")
        return max(self._wait_of(message), at_least)

    def _wait_of(self, message: Msg) -> float:
        return backoff(self._retry_seconds / 2, message.metadata.num_delivered)
