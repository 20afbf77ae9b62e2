"""When each RDI is pulled. Its sources make one harvest, so they share their turns."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from arcdock.harvest.model.turn import Turn
from arcdock.harvest.pull.ports import Schedule, TurnRecords
from arcdock.harvest.use_cases.scheduler import Job
from arcdock.kernel.caller import Caller, KnownRdis
from arcdock.kernel.clock import Clock
from arcdock.sources.site import Site


class ScheduledSite(NamedTuple):
    rdi: str
    site: Site
    schedule: Schedule


class SourceStatus(Struct, frozen=True):
    rdi: str
    sitemap: str
    schedule: str
    last_turn: datetime | None
    next_turn: datetime | None
    running: bool


class Timetable:
    def __init__(
        self, sources: Iterable[ScheduledSite], turns: TurnRecords, rdis: KnownRdis, clock: Clock
    ) -> None:
        self._by_rdi: dict[str, list[ScheduledSite]] = {}
        for source in sorted(sources, key=lambda source: source.rdi):
            self._by_rdi.setdefault(source.rdi, []).append(source)
        self._turns = turns
        self._rdis = rdis
        self._clock = clock

    def jobs(self, pull: Callable[[str, Sequence[Site]], Awaitable[None]]) -> list[Job]:
        return [
            Job(
                _job_name(rdi),
                partial(self._next_turn, rdi),
                partial(pull, rdi, [source.site for source in sources]),
            )
            for rdi, sources in self._by_rdi.items()
        ]

    async def sources(self, caller: Caller, only_rdi: str) -> list[SourceStatus]:
        scope = self._rdis.scope(caller, only_rdi)
        found = []
        for rdi, sources in self._by_rdi.items():
            if scope is not None and rdi not in scope:
                continue
            turn = await self._turns.get(_job_name(rdi)) or Turn()
            due = turn.last_run and self._next_turn(rdi, turn.last_run)
            running = turn.held_until is not None and turn.held_until > self._clock()
            for _, site, schedule in sources:
                sitemap = site.shown(site.url)
                found += [
                    SourceStatus(rdi, sitemap, schedule.expression, turn.last_run, due, running)
                ]
        return found

    def _next_turn(self, rdi: str, last: datetime) -> datetime:
        return min(source.schedule.next_after(last) for source in self._by_rdi[rdi])


def _job_name(rdi: str) -> str:
    return f"pull:{rdi}"
