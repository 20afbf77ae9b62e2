"""What each replica of ingest and harvest does for an erasure: it purges its service's stores and
its own indexes of the text, and tells ingest what it waits for until it has seen the text gone."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple, Protocol

from msgspec import Struct

from arcdock.contracts.history import JOB_LIFETIME, OwedErasure
from arcdock.kernel.errors import UnavailableError

log = logging.getLogger(__name__)

# A replica that has told nothing for this long is taken to be gone, and is no longer waited for.
SILENCE = timedelta(minutes=2)
TICK_SECONDS = 2


class Progress(Struct, frozen=True):
    # The service's name, a space, and an id that tells this replica from the service's others.
    replica: str
    erasures: list[OwedErasure]
    # Empty once the replica has done its part.
    waits_for: str


class Erasures(Protocol):
    """The ingest service."""

    async def owed(self, replica: str) -> list[OwedErasure]: ...

    async def note(self, progress: Progress) -> None: ...


class Files(Protocol):
    """A database, with this replica's index of it."""

    async def compact(self) -> None: ...

    async def purge_index(self, since: float) -> None: ...


@dataclass
class Batch:
    """Erasures that a replica heard of together."""

    erasures: list[OwedErasure]
    # The monotonic time at which the current step was first tried.
    step_began: float = 0
    waits_for: str = ""
    is_done: bool = False
    told: tuple[str, float] | None = None


class Step(NamedTuple):
    waits_for: str
    # The step is tried again after any failure.
    run: Callable[[Batch], Awaitable[object]]


def outlasting_work() -> Step:
    """A step that waits for running work to end. It sleeps, since the time of day may jump."""
    return Step(
        "Work that was under way to end", lambda _: asyncio.sleep(JOB_LIFETIME.total_seconds())
    )


def clearing(databases: Sequence[Files]) -> list[Step]:
    async def compact(_: Batch) -> None:
        for database in databases:
            await database.compact()

    async def purge_indexes(batch: Batch) -> None:
        for database in databases:
            await database.purge_index(batch.step_began)

    return [
        Step("CouchDB to compact its files", compact),
        Step("A replica to rewrite its index", purge_indexes),
    ]


@dataclass
class Purging:
    """Takes erasures through the steps. It stores nothing, so after a crash it starts over."""

    _replica: str
    _erasures: Erasures
    _steps: Sequence[Step]
    _running: dict[asyncio.Task[None], Batch] = field(default_factory=dict)

    async def tend(self) -> None:
        """Starts on new erasures and reports on running ones. Run at each tick."""
        begun = {one for batch in self._running.values() for one in batch.erasures}
        if new := [one for one in await self._erasures.owed(self._replica) if one not in begun]:
            batch = Batch(new, waits_for=f"{self._steps[0].waits_for}.")
            self._running[asyncio.create_task(self._work(batch))] = batch
        for task, batch in list(self._running.items()):
            waits_for, now = "" if batch.is_done else batch.waits_for, time.monotonic()
            told, told_at = batch.told or (None, 0)
            if told != waits_for or now - told_at > SILENCE.total_seconds() / 4:
                await self._erasures.note(Progress(self._replica, batch.erasures, waits_for))
                batch.told = waits_for, now
            if not waits_for:
                del self._running[task]

    async def _work(self, batch: Batch) -> None:
        for step in self._steps:
            batch.waits_for, batch.step_began = f"{step.waits_for}.", time.monotonic()
            while fault := await _fault_in(step, batch):
                batch.waits_for = f"{step.waits_for}. {fault}"
                await asyncio.sleep(TICK_SECONDS)
        batch.is_done = True


async def _fault_in(step: Step, batch: Batch) -> str | None:
    try:
        await step.run(batch)
    except UnavailableError as error:
        return str(error)
    except Exception:
        log.exception("A step of an erasure failed, and will be tried again")
        return "It met an unexpected error. The service's log has the details."
    return None
