"""Derives a harvest's report, and reads its rows back."""

import uuid
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass

from msgspec.structs import replace

from arcdock.contracts.counts import HarvestedQuery
from arcdock.contracts.submission import Outcome
from arcdock.harvest.harvests.model.harvest import (
    CAUSES_SHOWN,
    ERRORS_INLINE,
    ErrorGroup,
    Harvest,
    Rejection,
    Removals,
    RemovalState,
    Report,
    Section,
)
from arcdock.harvest.harvests.model.removal_guard import reason_to_hold
from arcdock.harvest.harvests.ports import Arcs, Rejections, ReportPages, ReportRow
from arcdock.harvest.harvests.use_cases.absences import Absences, in_pages

# The rows on each stored page but a section's last. It is part of the stored format.
PAGE_ROWS = 1000


@dataclass
class Reports:
    _arcs: Arcs
    _rejections: Rejections
    _pages: ReportPages
    _absences: Absences

    async def progress(self, harvest: Harvest) -> Report:
        """The stored report, or how things stand while there is none."""
        if harvest.report:
            return harvest.report
        tally = await self._arcs.tally(harvest.harvest_id)
        groups = await self._rejections.groups(harvest.harvest_id)
        errors = await self._rejections.oldest(harvest.harvest_id, 0, ERRORS_INLINE)
        counts = {
            Section.REJECTED: sum(group.count for group in groups),
            Section.NEW: tally.new,
            Section.CHANGED: tally.changed,
            Section.UNCHANGED: tally.unchanged,
        }
        return Report(counts, tuple(errors), tuple(groups[:CAUSES_SHOWN]), losses=tally.losses)

    async def derive(self, harvest: Harvest) -> tuple[Report, Removals | None]:
        """Writes the report's rows, and counts exactly those.

        The pages get a new name each time, so that replicas that derive at once do not mix theirs.
        """
        writer = _PageWriter(self._pages, f"{harvest.harvest_id}:{uuid.uuid4().hex[:8]}")
        errors = _Errors()
        async for rejections in self._rejections.in_pages(harvest.harvest_id):
            errors.add(rejections)
            await writer.add(Section.REJECTED, rejections)
        rejected = await self._rejections.count_identifiers(harvest.harvest_id)
        rejected_and_accepted = 0
        for outcome in Outcome:
            brought = HarvestedQuery(harvest.harvest_id, outcome)
            async for found in in_pages(self._arcs.harvested, brought):
                if rejected:
                    rejected_and_accepted += len(await self._rejections.among(found, harvest))
                await writer.add(Section(outcome), found)
        newly_missing = 0
        for status in ("ACTIVE", "MISSING") if harvest.finds_missing else ():
            async for found in self._absences.unseen(harvest, status):
                newly_missing += len(found) if status == "ACTIVE" else 0
                await writer.add(Section.MISSING, found)
        counts, losses = await writer.close(), (await self._arcs.tally(harvest.harvest_id)).losses
        report = Report(counts, tuple(errors.first), errors.groups, writer.name, losses)
        if not newly_missing:
            return report, None
        reason = reason_to_hold(
            seen=report.submitted + rejected - rejected_and_accepted,
            expected=harvest.expected_datasets,
            nameless_errors=errors.nameless,
            missing=newly_missing,
            active=await self._arcs.active_at(harvest.rdi, harvest.started_at),
        )
        state = RemovalState.HELD if reason else RemovalState.APPROVED
        return report, Removals(state, newly_missing, reason)

    async def rows(
        self, harvest: Harvest, section: Section, skip: int, limit: int
    ) -> list[ReportRow]:
        """Up to `limit` rows; fewer at the end of a stored page."""
        report = harvest.report
        if report:
            if harvest.imported and section is Section.REJECTED:
                return list(report.errors[skip : skip + limit])
            if report.pages is None or skip >= report.count(section):
                return []
            number, start = divmod(skip, PAGE_ROWS)
            page = await self._pages.get(f"{report.pages}:{section}:{number}")
            return page[start : start + limit]
        if section is Section.MISSING:
            return []
        if section is Section.REJECTED:
            return list(await self._rejections.oldest(harvest.harvest_id, skip, limit))
        query = HarvestedQuery(harvest.harvest_id, Outcome(section), skip=skip, limit=limit)
        return list(await self._arcs.harvested(query))

    async def identifiers(self, ended: Harvest, section: Section) -> AsyncIterator[list[str]]:
        skip = 0
        while rows := await self.rows(ended, section, skip, PAGE_ROWS):
            skip += len(rows)
            yield [row for row in rows if isinstance(row, str)]


def with_errors(report: Report, rejections: list[Rejection]) -> Report:
    """For an imported report, which keeps all its errors in itself."""
    errors = _Errors()
    errors.add(rejections)
    return replace(report, errors=tuple(rejections), error_groups=errors.groups)


class _Errors:
    """What a report keeps of its rejections, besides their rows."""

    def __init__(self) -> None:
        self.first: list[Rejection] = []
        self.nameless = 0
        self._causes: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, rejections: list[Rejection]) -> None:
        self.first += rejections[: ERRORS_INLINE - len(self.first)]
        for rejection in rejections:
            self._causes[rejection.cause] += 1
            self._examples.setdefault(rejection.cause, rejection.message)
            self.nameless += rejection.identifier is None

    @property
    def groups(self) -> tuple[ErrorGroup, ...]:
        common = self._causes.most_common(CAUSES_SHOWN)
        return tuple(ErrorGroup(cause, count, self._examples[cause]) for cause, count in common)


class _PageWriter:
    def __init__(self, pages: ReportPages, name: str) -> None:
        self.name = name
        self._pages = pages
        self._stored: Counter[Section] = Counter()
        self._waiting: dict[Section, list[ReportRow]] = {section: [] for section in Section}

    async def add(self, section: Section, rows: list[str] | list[Rejection]) -> None:
        self._waiting[section] += rows
        while len(self._waiting[section]) >= PAGE_ROWS:
            await self._store(section)

    async def close(self) -> dict[Section, int]:
        for section in Section:
            if self._waiting[section]:
                await self._store(section)
        return dict(self._stored)

    async def _store(self, section: Section) -> None:
        rows = self._waiting[section][:PAGE_ROWS]
        await self._pages.put(f"{self.name}:{section}:{self._stored[section] // PAGE_ROWS}", rows)
        self._stored[section] += len(rows)
        del self._waiting[section][:PAGE_ROWS]
