"""Reads harvests back: their progress, their rows, and how each RDI stands."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct

from arcdock.contracts.counts import ArcCounts, Tally
from arcdock.harvest.harvests.model.harvest import Harvest, HarvestStatus, Report, Section
from arcdock.harvest.harvests.ports import Arcs, HarvestIndex, HarvestStore, ReportRow
from arcdock.harvest.harvests.use_cases import access
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.ids import arc_id_of, rdi_name
from arcdock.kernel.rdis import KnownRdis

type HarvestWithReport = tuple[Harvest, Report]


class _Held(StrEnum):
    """An outcome to ask for that is no section of the stored report."""

    HELD = "held"


class RowPage(Struct, frozen=True):
    rdi: str
    rows: list[tuple[str, ReportRow]]
    next_page_token: str


class RdiStatus(Struct, frozen=True):
    arcs: ArcCounts
    last_harvest: HarvestWithReport | None
    held_harvest: HarvestWithReport | None


async def _at_once() -> None:
    pass


@dataclass
class HarvestReading:
    _store: HarvestStore
    _index: HarvestIndex
    _reports: Reports
    _absences: Absences
    _arcs: Arcs
    _rdis: KnownRdis
    # Set by the history feature. It returns once no report names an erased ARC
    # that a restore has brought back.
    require_forgotten: Callable[[], Awaitable[None]] = _at_once

    async def show(self, harvest: Harvest) -> HarvestWithReport:
        return await self._absences.current(harvest), await self._reports.progress(harvest)

    async def harvest(self, caller: Caller, harvest_id: str) -> HarvestWithReport:
        await self.require_forgotten()
        return await self.show(await access.visible(self._store, caller, harvest_id))

    async def newest(
        self, caller: Caller, rdi: str, status: str, skip: int, limit: int | None
    ) -> list[HarvestWithReport]:
        await self.require_forgotten()
        harvests = await self._index.newest(
            self._rdis.scope(caller, rdi),
            parameters.filter_by(HarvestStatus, status, "status"),
            parameters.not_negative(skip, "skip"),
            parameters.page_size(limit, "limit"),
        )
        return await asyncio.gather(*map(self.show, harvests))

    async def rows(
        self, caller: Caller, harvest_id: str, outcome: str, page_size: int | None, page_token: str
    ) -> RowPage:
        await self.require_forgotten()
        harvest = await access.visible(self._store, caller, harvest_id)
        only = parameters.filter_by([*Section, *_Held], outcome, "outcome")
        size = parameters.page_size(page_size)
        if only is _Held.HELD:
            return await self._held_rows(harvest, size, page_token)
        sections = [Section(only)] if only else list(Section)
        first, skip = sections[0], 0
        if page_token:
            first, skip = parameters.position_in(page_token, tuple[Section, int])
            if first not in sections or not 0 <= skip < 2**31:
                raise parameters.invalid_page_token()
        rows: list[tuple[str, ReportRow]] = []
        for section in sections[sections.index(first) :]:
            while found := await self._reports.rows(harvest, section, skip, size + 1 - len(rows)):
                room = size - len(rows)
                rows += [(section, row) for row in found[:room]]
                if len(found) > room:
                    return RowPage(harvest.rdi, rows, parameters.page_token((section, skip + room)))
                skip += len(found)
            skip = 0
        return RowPage(harvest.rdi, rows, "")

    async def _held_rows(self, harvest: Harvest, size: int, page_token: str) -> RowPage:
        """The list shrinks between pages, so a token names the last ARC and not its place."""
        after: str | None = ""
        if page_token:
            arc_id = parameters.position_in(page_token, str)
            after = await self._arcs.identifier(harvest.rdi, arc_id)
        if after is None:
            raise parameters.invalid_page_token()
        held: list[str] = []
        async with aclosing(self._absences.held(harvest, after)) as pages:
            while len(held) <= size and (page := await anext(pages, None)) is not None:
                held += page
        token = parameters.page_token(arc_id_of(held[size - 1], harvest.rdi)) if held[size:] else ""
        return RowPage(harvest.rdi, [(_Held.HELD, row) for row in held[:size]], token)

    async def sync(self, caller: Caller, harvest_id: str) -> tuple[Tally, int]:
        """The harvest's ARCs by sync state, and how many more have lost its mark to a later one."""
        harvest = await access.visible(self._store, caller, harvest_id)
        tally = await self._arcs.tally(harvest_id)
        marked = tally.new + tally.changed + tally.unchanged
        return tally, max(harvest.report.submitted - marked, 0) if harvest.report else 0

    def admit(self, caller: Caller, rdi: str) -> str:
        """The RDI's trimmed name, if the caller may read it."""
        name = rdi_name(rdi)
        self._rdis.scope(caller, name)
        return name

    async def status(self, caller: Caller) -> list[RdiStatus]:
        await self.require_forgotten()
        scope = self._rdis.scope(caller, "")
        counts = {found.rdi: found for found in await self._arcs.counts() if caller.owns(found.rdi)}
        newest = await self._index.newest_of_each_rdi(scope)
        full = await self._index.newest_of_each_rdi(scope, full_only=True)
        last = {shown[0].rdi: shown for shown in await asyncio.gather(*map(self.show, newest))}
        holding = await asyncio.gather(*map(self.show, full))
        held = {shown[0].rdi: shown for shown in holding if shown[0].is_held}
        return [
            RdiStatus(counts.get(rdi, ArcCounts(rdi)), last.get(rdi), held.get(rdi))
            for rdi in sorted(counts.keys() | last.keys())
        ]
