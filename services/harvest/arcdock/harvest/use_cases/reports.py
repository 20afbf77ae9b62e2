"""Derives a harvest's report, and reads its rows back."""

import uuid
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from arcdock.harvest.model.doubt import Findings
from arcdock.harvest.model.harvest import (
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
from arcdock.harvest.ports import Arcs, Rejections, ReportPages, ReportRow
from arcdock.kernel.submission import Outcome

# The rows on each stored page but a section's last. It is part of the stored format.
PAGE_ROWS = 1000


class Reports:
    def __init__(self, arcs: Arcs, rejections: Rejections, pages: ReportPages) -> None:
        self._arcs = arcs
        self._rejections = rejections
        self._pages = pages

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
        return Report(counts, tuple(errors), tuple(groups[:CAUSES_SHOWN]))

    async def derive(self, harvest: Harvest) -> tuple[Report, Removals | None]:
        """Stores the rows under a name of their own, and counts exactly what it stored."""
        writer = _PageWriter(self._pages, f"{harvest.harvest_id}:{uuid.uuid4().hex[:8]}")
        errors = await self._copy_rejections(harvest, writer)
        only_rejected = set(errors.identifiers)
        for outcome in Outcome:
            async for found in _in_pages(
                partial(self._arcs.harvested, harvest.harvest_id, outcome)
            ):
                only_rejected.difference_update(found)
                await writer.add(Section(outcome), found)
        vanishing = 0
        for active in (True, False) if harvest.finds_missing else ():
            async for found in _in_pages(partial(self._arcs.unseen, harvest, active=active)):
                gone = [identifier for identifier in found if identifier not in errors.identifiers]
                vanishing += len(gone) if active else 0
                await writer.add(Section.MISSING, gone)
        report = Report(await writer.close(), tuple(errors.first), errors.groups, writer.name)
        if not vanishing:
            return report, None
        doubt = Findings(
            seen=report.submitted + len(only_rejected),
            expected=harvest.expected_datasets,
            nameless_errors=errors.nameless,
            vanishing=vanishing,
            active=sum(counts.active for counts in await self._arcs.counts(harvest.rdi)),
        ).doubt
        state = RemovalState.HELD if doubt else RemovalState.APPROVED
        return report, Removals(state, vanishing, doubt)

    async def _copy_rejections(self, harvest: Harvest, writer: "_PageWriter") -> "_Errors":
        errors = _Errors()
        # One that is written too late to be acknowledged can shift the pages.
        skip, copied = 0, set[int]()
        while page := await self._rejections.oldest(harvest.harvest_id, skip, PAGE_ROWS):
            skip += len(page)
            fresh = [rejection for rejection in page if hash(rejection) not in copied]
            copied.update(map(hash, fresh))
            errors.add(fresh)
            await writer.add(Section.REJECTED, fresh)
        return errors

    async def rows(
        self, harvest: Harvest, section: Section, skip: int, limit: int
    ) -> list[ReportRow]:
        """Up to `limit` rows; fewer at the end of a stored page."""
        report = harvest.report
        if report:
            if report.pages is None or skip >= report.count(section):
                return []
            number, start = divmod(skip, PAGE_ROWS)
            return (await self._pages.get(report.pages, section, number))[start : start + limit]
        if section is Section.MISSING:
            return []
        if section is Section.REJECTED:
            return list(await self._rejections.oldest(harvest.harvest_id, skip, limit))
        outcome = Outcome(section)
        return list(await self._arcs.harvested(harvest.harvest_id, outcome, skip=skip, limit=limit))

    async def identifiers(self, ended: Harvest, section: Section) -> AsyncIterator[list[str]]:
        skip = 0
        while rows := await self.rows(ended, section, skip, PAGE_ROWS):
            skip += len(rows)
            yield [row for row in rows if isinstance(row, str)]


async def _in_pages(fetch: Callable[..., Awaitable[list[str]]]) -> AsyncIterator[list[str]]:
    after = ""
    while identifiers := await fetch(after=after, limit=PAGE_ROWS):
        yield identifiers
        if len(identifiers) < PAGE_ROWS:
            return
        after = identifiers[-1]


class _Errors:
    """What a report keeps of its rejections, besides their rows."""

    def __init__(self) -> None:
        self.first: list[Rejection] = []
        self.identifiers: set[str] = set()
        self.nameless = 0
        self._causes: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, rejections: list[Rejection]) -> None:
        self.first += rejections[: ERRORS_INLINE - len(self.first)]
        for rejection in rejections:
            self._causes[rejection.cause] += 1
            self._examples.setdefault(rejection.cause, rejection.message)
            if rejection.identifier is None:
                self.nameless += 1
            else:
                self.identifiers.add(rejection.identifier)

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
        await self._pages.put(self.name, section, self._stored[section] // PAGE_ROWS, rows)
        self._stored[section] += len(rows)
        del self._waiting[section][:PAGE_ROWS]
