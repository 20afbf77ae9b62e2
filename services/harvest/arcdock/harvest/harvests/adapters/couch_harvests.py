"""Harvests, their rejections and their report pages, as CouchDB documents."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence, Set
from datetime import datetime
from itertools import batched

import msgspec
from msgspec.structs import replace

from arcdock.contracts.history import ERASED
from arcdock.harvest.harvests.model.harvest import (
    ErrorGroup,
    Harvest,
    HarvestStatus,
    Rejection,
    Section,
    progress,
)
from arcdock.harvest.harvests.model.stored import KeyedRejection, ReportPage
from arcdock.harvest.harvests.ports import ReportRow
from arcdock.kernel.edits import Edit, unless_stored
from arcdock.kernel.ids import is_erased
from arcdock.store.documents import Documents, Schema, UnreadableError, keep_highest
from arcdock.store.mirror import Row, Table, from_micros, json_list, to_micros, where

_HARVESTS = Table(
    "harvests",
    key=("started_at", "id"),
    values=("rdi", "status", "whole", "settled", "ended_at", "clean", "night", "lossy"),
    indexes=("(rdi, started_at)", "(id) WHERE NOT settled", "(id) WHERE lossy"),
)
_REJECTIONS = Table(
    "rejections",
    key=("harvest_id", "at", "id"),
    values=("cause", "message", "identifier", "crate"),
    indexes=("(identifier)",),
)
_NAMELESS = Table("nameless", key=("rdi", "location", "id"), values=())
_EACH_ID = "SELECT value FROM json_each(?)"
_PAGE = 1000


def _harvest_rows(harvest: Harvest) -> Iterator[Row]:
    whole = harvest.finds_missing and harvest.report is not None
    settled = harvest.is_settled and not harvest.is_reverting
    ended_at = harvest.completed_at and to_micros(harvest.completed_at)
    report, has_failed = harvest.report, harvest.status is HarvestStatus.FAILED
    # A clean harvest has no rejected crate to list. A source that was down counts as clean, since
    # it is already listed as a failed harvest.
    clean = report is not None and (
        not report.count(Section.REJECTED) or (has_failed and report.read_nothing)
    )
    flags = (clean, harvest.opened_as_full, bool(harvest.large_losses))
    values = (harvest.rdi, harvest.status.value, whole, settled, ended_at, *flags)
    yield _HARVESTS, (to_micros(harvest.started_at), harvest.harvest_id, *values)


def _rejection_rows(keyed: KeyedRejection) -> Iterator[Row]:
    found = keyed.rejection
    key = (found.harvest_id, to_micros(found.at), keyed.id)
    is_over = keyed.superseded or found.cause == ERASED or is_erased(found.identifier or "")
    crate = None if is_over else found.identifier or found.location or keyed.id
    yield _REJECTIONS, (*key, found.cause, found.message, found.identifier, crate)
    if found.location and not (found.identifier or keyed.superseded):
        yield _NAMELESS, (keyed.rdi, found.location, keyed.id)


HARVEST_DOCUMENTS = Schema(
    Harvest,
    keep_highest(progress),
    (_HARVESTS,),
    _harvest_rows,
)
REJECTION_DOCUMENTS = Schema(
    KeyedRejection,
    keep_highest(lambda keyed: (is_erased(keyed.rejection.identifier or ""), keyed.superseded)),
    (_REJECTIONS, _NAMELESS),
    _rejection_rows,
)
PAGE_DOCUMENTS = Schema(ReportPage, keep_highest(lambda page: page.version))


class MirroredHarvestIndex:
    def __init__(self, documents: Documents[Harvest]) -> None:
        self._documents = documents

    async def newest(
        self, rdis: frozenset[str] | None, status: HarvestStatus | None, skip: int, limit: int
    ) -> list[Harvest]:
        condition, values = where(rdi=rdis, status=status)
        return await self._documents.find(
            f"SELECT id FROM harvests WHERE {condition} ORDER BY started_at DESC LIMIT ? OFFSET ?",
            [*values, limit, skip],
        )

    async def newest_of_each_rdi(
        self, rdis: frozenset[str] | None, *, full_only: bool = False
    ) -> list[Harvest]:
        condition, values = where(rdi=rdis, whole=full_only or None)
        return await self._documents.find(
            "SELECT id FROM"
            f" (SELECT id, max(started_at) FROM harvests WHERE {condition} GROUP BY rdi)",
            values,
        )

    async def last_ended_of_each_rdi(
        self, rdis: frozenset[str], *, opened_as_full: bool = False
    ) -> list[Harvest]:
        return await self._documents.find(
            "SELECT id FROM (SELECT (SELECT id FROM harvests WHERE rdi = wanted.value"
            " AND status != 'RUNNING' AND night >= ? ORDER BY started_at DESC LIMIT 1) AS id"
            " FROM json_each(?) AS wanted) WHERE id IS NOT NULL",
            [opened_as_full, json_list(rdis)],
        )

    async def with_large_losses(self, ids: Set[str]) -> list[Harvest]:
        sql = f"SELECT id FROM harvests WHERE lossy AND id IN ({_EACH_ID})"
        return await self._documents.find(sql, [json_list(ids)])

    async def first_starts(self) -> dict[str, datetime]:
        rows = await self._documents.query("SELECT rdi, min(started_at) FROM harvests GROUP BY rdi")
        return {rdi: time for rdi, micros in rows if (time := from_micros(micros))}

    async def starts(self, rdi: str, limit: int) -> list[datetime]:
        sql = "SELECT started_at FROM harvests WHERE rdi = ? ORDER BY started_at DESC LIMIT ?"
        rows = await self._documents.query(sql, [rdi, limit])
        return [time for (micros,) in rows if (time := from_micros(micros))]

    async def with_rejections(self, rdi: str, since: datetime | None) -> list[str]:
        rows = await self._documents.query(
            "SELECT id FROM harvests WHERE rdi = ? AND NOT clean"
            " AND (ended_at IS NULL OR ended_at >= ?)",
            [rdi, to_micros(since) if since else 0],
        )
        return [id for (id,) in rows]

    async def overlapping(self, rdi: str, since: datetime) -> list[str]:
        sql = "SELECT id FROM harvests WHERE rdi = ? AND (ended_at IS NULL OR ended_at >= ?)"
        return [id for (id,) in await self._documents.query(sql, [rdi, to_micros(since)])]

    async def unsettled(self) -> list[Harvest]:
        return await self._documents.find("SELECT id FROM harvests WHERE NOT settled")


class CouchRejections:
    def __init__(self, documents: Documents[KeyedRejection]) -> None:
        self._documents = documents

    async def add(self, key: str, rejection: Rejection, rdi: str = "") -> None:
        keyed = KeyedRejection(f"{rejection.harvest_id}:{key}", rejection, rdi)
        await self._documents.change(keyed.id, unless_stored(keyed))

    async def oldest(self, harvest_id: str, skip: int, limit: int) -> list[Rejection]:
        found = await self._documents.find(
            "SELECT id FROM rejections WHERE harvest_id = ? ORDER BY at, id LIMIT ? OFFSET ?",
            [harvest_id, limit, skip],
        )
        return [keyed.rejection for keyed in found]

    async def in_pages(self, harvest_id: str) -> AsyncIterator[list[Rejection]]:
        after = (0, "")
        while found := await self._documents.find(
            "SELECT id FROM rejections WHERE harvest_id = ? AND (at, id) > (?, ?)"
            " ORDER BY at, id LIMIT ?",
            [harvest_id, *after, _PAGE],
        ):
            yield [keyed.rejection for keyed in found]
            after = (to_micros(found[-1].rejection.at), found[-1].id)

    async def count_identifiers(self, harvest_id: str) -> int:
        sql = "SELECT count(DISTINCT identifier) FROM rejections WHERE harvest_id = ?"
        [(count,)] = await self._documents.query(sql, [harvest_id])
        return int(count)

    async def among(
        self, identifiers: Sequence[str], harvest: Harvest, others: Sequence[str] = ()
    ) -> set[str]:
        condition, values = where(identifier=frozenset(identifiers))
        since = to_micros(harvest.started_at)
        # The plus signs make SQLite look the identifiers up, and not scan whole harvests.
        rows = await self._documents.query(
            f"SELECT DISTINCT identifier FROM rejections WHERE {condition} AND (+harvest_id = ?"
            " OR at >= ? AND +harvest_id IN (SELECT value FROM json_each(?)))",
            [*values, harvest.harvest_id, since, json_list(others)],
        )
        return {identifier for (identifier,) in rows}

    async def groups(self, harvest_id: str) -> list[ErrorGroup]:
        rows = await self._documents.query(
            "SELECT cause, count(*), message, min(at) FROM rejections WHERE harvest_id = ?"
            " GROUP BY cause ORDER BY 2 DESC, 4",
            [harvest_id],
        )
        return [ErrorGroup(cause, count, message) for cause, count, message, _ in rows]

    async def latest_of_each_crate(
        self, harvest_ids: Sequence[str], since: datetime | None
    ) -> AsyncGenerator[list[Rejection]]:
        if not harvest_ids:
            return
        rows = await self._documents.query(
            "SELECT id, max(at) FROM rejections WHERE harvest_id IN"
            " (SELECT value FROM json_each(?)) AND at >= ? AND crate IS NOT NULL"
            " GROUP BY crate ORDER BY 2 DESC",
            [json_list(harvest_ids), to_micros(since) if since else 0],
        )
        for page in batched((id for id, _ in rows), _PAGE):
            ids = json_list(page)
            found = await self._documents.find(_EACH_ID, [ids])
            yield [keyed.rejection for keyed in found]

    async def nameless_locations(self, rdi: str) -> set[str]:
        sql = "SELECT DISTINCT location FROM nameless WHERE rdi = ?"
        return {location for (location,) in await self._documents.query(sql, [rdi])}

    async def supersede(self, rdi: str, locations: Set[str]) -> None:
        def decide(keyed: KeyedRejection | None) -> Edit[KeyedRejection, None]:
            return Edit(None, keyed and replace(keyed, superseded=True))

        condition, values = where(rdi=rdi, location=frozenset(locations))
        rows = await self._documents.query(f"SELECT id FROM nameless WHERE {condition}", values)
        await asyncio.gather(*(self._documents.change(id, decide) for (id,) in rows))


class CouchReportPages:
    def __init__(self, documents: Documents[ReportPage]) -> None:
        self._documents = documents

    async def put(self, id: str, rows: list[ReportRow]) -> None:
        content = msgspec.json.encode(rows)
        await self._documents.change(id, lambda _: Edit(None, ReportPage(len(rows)), content))

    async def get(self, id: str) -> list[ReportRow]:
        for _, content in await self._documents.with_attachments([id]):
            return msgspec.json.decode(content, type=list[Rejection | str])
        raise UnreadableError
