"""Wires the jobs that run on one replica at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NoReturn

from arcdock.harvest.jobs.model import Turn
from arcdock.harvest.jobs.use_cases import Job, Scheduler
from arcdock.harvest.settings import HarvestSettings
from arcdock.store.documents import Schema, keep_highest
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

TURN_DOCUMENTS = Schema(Turn, keep_highest(lambda turn: turn.recency))


class JobsFeature:
    def __init__(self, service: Service[HarvestSettings], storage: Storage) -> None:
        self.turns = storage.by_id("jobs", TURN_DOCUMENTS)
        self.scheduler = Scheduler(self.turns, service.clock)
        self._service = service

    def every(
        self, seconds: float, name: str, run: Callable[[], Awaitable[object]], *, after: float = 0
    ) -> None:
        """Runs a job on one replica at a time.

        This one takes no turn in its first `after` seconds.
        """
        job = Job(name, lambda last: last + timedelta(seconds=seconds), run)

        async def keep_running() -> NoReturn:
            await asyncio.sleep(after)
            await self.scheduler.keep_running(job)

        self._service.background.append(keep_running)
