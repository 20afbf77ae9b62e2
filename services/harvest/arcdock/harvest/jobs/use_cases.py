"""Runs each recurring job on one replica at a time. A crash leaves its turn to another."""

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from arcdock.harvest.jobs.model import Turn
from arcdock.harvest.jobs.ports import Turns
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError

log = logging.getLogger(__name__)

_LONGEST_SLEEP = 300.0
_PAUSE_IN_OUTAGE = 2.0


@dataclass(frozen=True)
class Job:
    name: str
    # When the next turn is due, given when the last began. The first is due at once.
    next_after: Callable[[datetime], datetime]
    # If this raises, the turn is taken again when its lease has run out.
    run: Callable[[], Awaitable[object]]
    # Whoever changes the job's stored turn sets this, so that the scheduler wakes at once.
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def due(self, turn: Turn, now: datetime) -> datetime | None:
        """When the next turn is due. None while the job is paused."""
        if turn.is_requested:
            return turn.requested
        if turn.paused:
            return None
        return self.next_after(turn.last_run) if turn.last_run else now


class _TurnLostError(Exception):
    pass


class Scheduler:
    def __init__(
        self, turns: Turns, clock: Clock, lease: timedelta = timedelta(seconds=30)
    ) -> None:
        self._turns = turns
        self._clock = clock
        self._lease = lease

    async def keep_running(self, job: Job) -> NoReturn:
        while True:
            job.changed.clear()
            try:
                pause = (await self.take_turn(job) - self._clock()).total_seconds()
            except UnavailableError as error:
                log.warning("The job %s must wait: %s", job.name, error)
                pause = _PAUSE_IN_OUTAGE
            with suppress(TimeoutError):
                await asyncio.wait_for(job.changed.wait(), min(pause, _LONGEST_SLEEP))

    async def take_turn(self, job: Job) -> datetime:
        """Runs the job if it is due and free. Gives the time at which to look again."""
        holder, began = uuid.uuid4().hex, self._clock()

        def claim(stored: Turn | None) -> Edit[Turn, datetime | None]:
            turn = stored or Turn()
            due = job.due(turn, began) or began + timedelta(seconds=_LONGEST_SLEEP)
            free = max(due, turn.held_until or due)
            if began < free and turn.holder != holder:
                return Edit(free)
            return Edit(None, replace(turn, holder=holder, held_until=began + self._lease))

        if later := await self._turns.change(job.name, claim):
            return later
        try:
            async with asyncio.TaskGroup() as group:
                renewing = group.create_task(self._keep_holding(job, holder, began))
                await job.run()
                renewing.cancel()
        except ExceptionGroup as failed:
            _, unexpected = failed.split((UnavailableError, _TurnLostError))
            level = logging.ERROR if unexpected else logging.WARNING
            text = "The job %s failed and will run again: %r"
            log.log(level, text, job.name, failed.exceptions[0], exc_info=unexpected)
            return self._clock()
        # The end of the turn is written with retries. If it were lost, the job would run again.
        finish = partial(replace, last_run=began, holder=None, held_until=None)
        await self._insist(job, holder, self._clock(), finish)
        return job.next_after(began)

    async def _keep_holding(self, job: Job, holder: str, renewed: datetime) -> None:
        while True:
            await asyncio.sleep(self._lease.total_seconds() / 3)
            now = self._clock()
            renew = partial(replace, held_until=now + self._lease)
            if not await self._insist(job, holder, renewed, renew):
                raise _TurnLostError
            renewed = now

    async def _insist(
        self, job: Job, holder: str, renewed: datetime, step: Callable[[Turn], Turn]
    ) -> bool:
        """Stores the step, and retries until the lease taken at `renewed` ends.

        False if another replica has the turn, or the time ran out.
        """

        def decide(turn: Turn | None) -> Edit[Turn, bool]:
            return Edit(True, step(turn)) if turn and turn.holder == holder else Edit(False)

        with suppress(TimeoutError):
            async with asyncio.timeout((renewed + self._lease - self._clock()).total_seconds()):
                while True:
                    try:
                        return await self._turns.change(job.name, decide)
                    except UnavailableError as error:
                        log.warning("The lease of the job %s must wait: %s", job.name, error)
                        await asyncio.sleep(self._lease.total_seconds() / 30)
        return False
