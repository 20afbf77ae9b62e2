"""Reads harvests back: their progress, their rows, and how each RDI stands."""

import asyncio
from dataclasses import dataclass

from msgspec import Struct

from arcdock.harvest.model.harvest import Harvest, HarvestStatus, Report, Section
from arcdock.harvest.ports import Arcs, HarvestIndex, HarvestStore, ReportRow
from arcdock.harvest.use_cases import access
from arcdock.harvest.use_cases.reports import Reports
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller, KnownRdis
from arcdock.kernel.counts import ArcCounts, Tally

type HarvestWithReport = tuple[Harvest, Report]


class RowPage(Struct, frozen=True):
    rdi: str
    rows: list[tuple[Section, ReportRow]]
    next_page_token: str


class RdiStatus(Struct, frozen=True):
    arcs: ArcCounts
    last_harvest: HarvestWithReport | None
    held_harvest: HarvestWithReport | None


@dataclass
class Reading:
    _store: HarvestStore
    _index: HarvestIndex
    _reports: Reports
    _arcs: Arcs
    _rdis: KnownRdis

    async def show(self, harvest: Harvest) -> HarvestWithReport:
        return harvest, await self._reports.progress(harvest)

    async def harvest(self, caller: Caller, harvest_id: str) -> HarvestWithReport:
        return await self.show(await access.visible(self._store, caller, harvest_id))

    async def newest(
        self, caller: Caller, rdi: str, status: str, skip: int, limit: int | None
    ) -> list[HarvestWithReport]:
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
        harvest = await access.visible(self._store, caller, harvest_id)
        only = parameters.filter_by(Section, outcome, "outcome")
        sections = [only] if only else list(Section)
        size = parameters.page_size(page_size)
        first, skip = sections[0], 0
        if page_token:
            first, skip = parameters.position_in(page_token, tuple[Section, int])
            if first not in sections or not 0 <= skip < 2**31:
                raise parameters.invalid_page_token()
        rows: list[tuple[Section, ReportRow]] = []
        for section in sections[sections.index(first) :]:
            while found := await self._reports.rows(harvest, section, skip, size + 1 - len(rows)):
                room = size - len(rows)
                rows += [(section, row) for row in found[:room]]
                if len(found) > room:
                    return RowPage(harvest.rdi, rows, parameters.page_token((section, skip + room)))
                skip += len(found)
            skip = 0
        return RowPage(harvest.rdi, rows, "")

    async def sync(self, caller: Caller, harvest_id: str) -> tuple[Tally, int]:
        """The harvest's ARCs by sync state, and the number that a later harvest now counts."""
        harvest = await access.visible(self._store, caller, harvest_id)
        tally = await self._arcs.tally(harvest_id)
        marked = tally.new + tally.changed + tally.unchanged
        return tally, max(harvest.report.submitted - marked, 0) if harvest.report else 0

    async def status(self, caller: Caller) -> list[RdiStatus]:
        scope = self._rdis.scope(caller, "")
        counts = {found.rdi: found for found in await self._arcs.counts() if caller.owns(found.rdi)}
        newest = await self._index.newest_of_each_rdi(scope)
        full = await self._index.newest_of_each_rdi(scope, full_only=True)
        last = {shown[0].rdi: shown for shown in await asyncio.gather(*map(self.show, newest))}
        held = {harvest.rdi: await self.show(harvest) for harvest in full if harvest.is_held}
        return [
            RdiStatus(counts.get(rdi, ArcCounts(rdi)), last.get(rdi), held.get(rdi))
            for rdi in sorted(counts.keys() | last.keys())
        ]
