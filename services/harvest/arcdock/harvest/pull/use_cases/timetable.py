"""When each RDI is pulled. Its sources make one harvest, so they share their turns."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, NoReturn

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.actions import ActionKind, Actions
from arcdock.harvest.jobs.model import Turn
from arcdock.harvest.jobs.ports import Turns
from arcdock.harvest.jobs.use_cases import Job, Scheduler
from arcdock.harvest.pull.ports import Schedule
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import NotFoundError
from arcdock.kernel.rdis import KnownRdis
from arcdock.sources.site import Site

_LOOK_SECONDS = 5
_NEVER = datetime.max.replace(tzinfo=UTC)


class ScheduledSite(NamedTuple):
    rdi: str
    site: Site
    schedule: Schedule


class SourceStatus(Struct, frozen=True):
    rdi: str
    url: str
    # The same as `url`, for programs that know only this name.
    sitemap: str
    kind: str
    schedule: str
    last_turn: datetime | None
    next_turn: datetime | None
    running: bool
    paused: bool
    requested: bool


class Timetable:
    def __init__(
        self,
        sources: Callable[[], Iterable[ScheduledSite]],
        pull: Callable[[str, Sequence[Site]], Awaitable[None]],
        turns: Turns,
        rdis: KnownRdis,
        actions: Actions,
        clock: Clock,
    ) -> None:
        self._sources = sources
        self._pull = pull
        self._jobs: dict[str, Job] = {}
        self._turns = turns
        self._rdis = rdis
        self._actions = actions
        self._clock = clock

    async def keep_running(self, scheduler: Scheduler) -> NoReturn:
        """Runs each RDI's job and follows edits to the sources. A running pull ignores an edit."""
        schedules: dict[str, list[str]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                for rdi in {*self._rdis_with_sources(), *schedules}:
                    if rdi not in schedules:
                        group.create_task(scheduler.keep_running(self._job_of(rdi)))
                    edited = [source.schedule.expression for source in self._sources_of(rdi)]
                    if edited != schedules.get(rdi):
                        self._job_of(rdi).changed.set()
                    schedules[rdi] = edited
                await asyncio.sleep(_LOOK_SECONDS)

    async def sources(self, caller: Caller, only_rdi: str) -> list[SourceStatus]:
        scope = self._rdis.scope(caller, only_rdi)
        found = []
        for rdi in self._rdis_with_sources():
            if scope is None or rdi in scope:
                turn = await self._turns.get(self._job_of(rdi).name)
                found += self._statuses(rdi, turn or Turn())
        return found

    async def on_schedule(self) -> set[str]:
        """The RDIs whose next turn is not overdue, the paused ones included."""
        now = self._clock()
        sources = await self.sources(OPERATOR, "")
        return {each.rdi for each in sources if not each.next_turn or each.next_turn > now}

    async def run(self, caller: Caller, rdi: str) -> list[SourceStatus]:
        """Asks for a new pull, even if the sources are paused or one is running."""
        caller.require_rdi(rdi)
        return await self._change(self._job(rdi), rdi, requested=self._clock())

    async def pause(self, caller: Caller, rdi: str, reason: str) -> list[SourceStatus]:
        return await self._set_paused(caller, rdi, reason, paused=True)

    async def resume(self, caller: Caller, rdi: str, reason: str) -> list[SourceStatus]:
        return await self._set_paused(caller, rdi, reason, paused=False)

    async def _set_paused(
        self, caller: Caller, rdi: str, reason: str, *, paused: bool
    ) -> list[SourceStatus]:
        caller.require_operator()
        job = self._job(rdi)
        turn = await self._turns.get(job.name) or Turn()
        kind = ActionKind.PAUSE if paused else ActionKind.RESUME
        async with self._actions.recording(
            caller, kind, subject=rdi, rdi=rdi, reason=reason, in_effect=turn.paused == paused
        ):
            if turn.paused == paused:
                return self._statuses(rdi, turn)
            return await self._change(job, rdi, paused=paused)

    def _job(self, rdi: str) -> Job:
        self._rdis.require_in_service(rdi)
        if not self._sources_of(rdi):
            raise NotFoundError("No source is configured for this RDI.")
        return self._job_of(rdi)

    def _job_of(self, rdi: str) -> Job:
        if rdi not in self._jobs:
            steps = partial(self._next_turn, rdi), partial(self._take_turn, rdi)
            self._jobs[rdi] = Job(f"pull:{rdi}", *steps)
        return self._jobs[rdi]

    def _rdis_with_sources(self) -> list[str]:
        rdis = {source.rdi for source in self._sources()}
        return sorted(rdi for rdi in rdis if not self._rdis.get(rdi).retired)

    def _sources_of(self, rdi: str) -> list[ScheduledSite]:
        is_retired = self._rdis.get(rdi).retired
        return [] if is_retired else [source for source in self._sources() if source.rdi == rdi]

    async def _take_turn(self, rdi: str) -> None:
        if sources := self._sources_of(rdi):
            await self._pull(rdi, [source.site for source in sources])

    async def _change(self, job: Job, rdi: str, **changes: object) -> list[SourceStatus]:
        def decide(stored: Turn | None) -> Edit[Turn, Turn]:
            turn = replace(stored or Turn(), **changes)
            return Edit(turn, turn)

        turn = await self._turns.change(job.name, decide)
        job.changed.set()
        return self._statuses(rdi, turn)

    def _statuses(self, rdi: str, turn: Turn) -> list[SourceStatus]:
        return [
            SourceStatus(
                rdi,
                url=site.shown(site.url),
                sitemap=site.shown(site.url),
                kind=site.kind,
                schedule=schedule.expression,
                last_turn=turn.last_run,
                next_turn=turn.last_run and self._job_of(rdi).due(turn, self._clock()),
                running=turn.held_until is not None and turn.held_until > self._clock(),
                paused=turn.paused,
                requested=turn.is_requested,
            )
            for _, site, schedule in self._sources_of(rdi)
        ]

    def _next_turn(self, rdi: str, last: datetime) -> datetime:
        sources = self._sources_of(rdi)
        return min((source.schedule.next_after(last) for source in sources), default=_NEVER)
