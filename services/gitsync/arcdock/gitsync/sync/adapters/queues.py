"""Takes ARC ids from JetStream, each queue at its own pace, and acknowledges what is done."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

import nats.errors
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig
from nats.js.errors import APIError

from arcdock.contracts.syncs import Lane, Pause
from arcdock.gitsync.sync.use_cases.backend import Backend, backoff
from arcdock.gitsync.sync.use_cases.sync import UPGRADE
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
# A message is held until its report is stored. The window must also cover that wait and the read of
# the next jobs, or the workers run dry.
_SMALL_WINDOW = 256
_SMALL_REFILL = 64
_RECOVERY_WINDOW = 4
# Upgrades wait for the syncs of uploads, unless those have made no progress for this long.
_STUCK_SECONDS = 2

type Sync = Callable[[str, str, Lane], Awaitable[float | None]]


class _Queue:
    def __init__(self, subject: str, large_window: int) -> None:
        self.subject = subject
        lane, _, rdi = subject.removeprefix(SYNC_SUBJECTS[:-1]).partition(".")
        self.rdi = rdi.replace("~", ".")
        self.lane = Lane(lane) if lane in Lane else Lane.LARGE
        self.turn = UPGRADE if self.lane is Lane.BACKGROUND else self.rdi
        self.window = _SMALL_WINDOW if self.lane is Lane.SMALL else large_window
        # Hashed, because an RDI's name may be longer than NATS allows for a consumer.
        self.consumer = f"{lane}-{hashlib.sha256(subject.encode()).hexdigest()[:24]}"
        self.source: JetStreamContext.PullSubscription | None = None
        self.source_in: JetStreamContext | None = None
        self.refusal = ""
        self.held = 0
        self.freed = asyncio.Event()
        self.may_have_more = False
        self.consuming = False


class Queues:
    def __init__(
        self,
        broker: Broker,
        sync: Sync,
        backend: Backend,
        *,
        workers: int,
        retry_seconds: float,
        upgrades_per_minute: float,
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
        self._upgrade_seconds = 60 / upgrades_per_minute
        self._upgrade_turn = asyncio.Lock()
        self._next_upgrade = self._upload_moved_at = 0.0
        # Listening to each publish starts an idle queue at once; `discover` finds the rest.
        broker.listen(SYNC_SUBJECTS, lambda subject, _: self._wake(subject))

    async def run(self) -> None:
        while not self._broker.client.is_connected:
            await asyncio.sleep(0.1)
        try:
            while True:
                with suppress(UnavailableError):
                    await self.discover()
                await asyncio.sleep(TICK_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()

    async def discover(self) -> None:
        for subject in await self._broker.backlogs():
            self._wake(subject)

    async def renew(self) -> None:
        """Tells NATS which messages, held since before the last call, are still worked on."""
        slow = [self._held[key] for key in self._seen_before & self._held.keys()]
        self._seen_before = set(self._held)
        with suppress(nats.errors.Error):
            for message in slow if self._broker.client.is_connected else ():
                await message.in_progress()

    def pauses(self) -> list[Pause]:
        return [Pause(queue.refusal, queue.rdi) for queue in self._queues.values() if queue.refusal]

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
        """Drains a queue. Its consumer is declared anew each time, since NATS may have lost it."""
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
                    # The subscription is reused, since a message may arrive just after a fetch has
                    # given up. Only a new NATS client needs a new one.
                    if queue.source is None or queue.source_in is not jetstream:
                        queue.source = await jetstream.pull_subscribe_bind(
                            queue.consumer, SYNC_STREAM
                        )
                        queue.source_in = jetstream
                    queue.refusal = ""
                    await self._drain(queue, queue.source)
        except UnavailableError as error:
            log.warning("The queue %s must wait: %r", queue.subject, error.__cause__)
            if isinstance(error.__cause__, APIError):
                queue.refusal = str(error)
            await asyncio.sleep(self._retry_seconds)
        finally:
            queue.consuming = False

    async def _drain(self, queue: _Queue, source: JetStreamContext.PullSubscription) -> None:
        waiting, max_batch = 0, await self._broker.max_batch(queue.consumer) or queue.window
        while True:
            room = await self._room(queue)
            if queue.lane is Lane.BACKGROUND:
                await self._yield_to_uploads()
                room = 1
            queue.may_have_more = False
            # A fetch waits for all that it asks for, so ask for what is known to be there.
            count = max(min(room, waiting, max_batch), 1)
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
        """How many messages may be fetched. The small lane waits for many, to read them at once."""
        while True:
            if pause := self._backend.pause(queue.turn):
                await asyncio.sleep(pause)
                continue
            window = _RECOVERY_WINDOW if self._backend.is_recovering(queue.turn) else queue.window
            window = min(window, queue.window)
            if window - queue.held >= (_SMALL_REFILL if window == _SMALL_WINDOW else 1):
                return window - queue.held
            queue.freed.clear()
            await queue.freed.wait()

    async def _yield_to_uploads(self) -> None:
        """Returns when the next ARC of an upgrade is due, and no upload is being synced."""
        async with self._upgrade_turn:
            await asyncio.sleep(self._next_upgrade - time.monotonic())
            while time.monotonic() < self._upload_moved_at + _STUCK_SECONDS and any(
                queue.held for queue in self._queues.values() if queue.lane is not Lane.BACKGROUND
            ):
                await asyncio.sleep(_BRIEF_SECONDS)
            self._next_upgrade = time.monotonic() + self._upgrade_seconds

    def _note_progress(self, queue: _Queue, message: Msg) -> None:
        if queue.lane is not Lane.BACKGROUND and message.metadata.num_delivered == 1:
            self._upload_moved_at = time.monotonic()

    async def _handle(self, queue: _Queue, message: Msg) -> None:
        self._note_progress(queue, message)
        try:
            delay = await self._attempt(queue, message)
            # If the acknowledgement is lost, the message comes again and finds no sync owed.
            with suppress(nats.errors.Error):
                await (message.ack() if delay is None else message.nak(delay))
        finally:
            self._note_progress(queue, message)
            del self._held[id(message)]
            queue.held -= 1
            queue.freed.set()

    async def _attempt(self, queue: _Queue, message: Msg) -> float | None:
        """Syncs the message's ARC. Returns the seconds until a retry, or None if none is needed."""
        arc_id = message.data.decode(errors="replace")
        if not ARC_ID.fullmatch(arc_id):
            return None
        try:
            with traces.continued("sync", message.headers):
                logs.about(arc_id=arc_id, rdi=queue.rdi)
                return await self._sync(arc_id, queue.rdi, queue.lane)
        except UnavailableError as error:
            log.warning("The sync must wait: %s", error)
            # Ingest is unavailable. Holding the message for a while keeps the queue from racing
            # through its backlog.
            await asyncio.sleep(self._retry_seconds)
        except Exception:
            log.exception("The sync's job cannot be read, or its report recorded")
        return backoff(self._retry_seconds / 2, message.metadata.num_delivered)
