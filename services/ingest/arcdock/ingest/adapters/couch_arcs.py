"""ARCs as CouchDB documents, with the tables that answer queries about them."""

import unicodedata
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from arcdock.ingest.model.arc import Arc, ArcStatus, SyncState
from arcdock.ingest.model.merging import merge, supersede
from arcdock.ingest.ports import ArcFilter, Queue
from arcdock.kernel.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.kernel.submission import Outcome
from arcdock.kernel.syncs import Lane
from arcdock.store.documents import Documents, Schema
from arcdock.store.mirror import Row, Table, from_micros, to_micros, where

_ARCS = Table(
    "arcs",
    key=("rdi", "identifier"),
    values=(
        "status",
        "sync",
        "converter",
        "last_seen",
        "harvested",
        "words",
        "arc_id",
        "active_since",
        "missing_since",
    ),
)
_MARKS = Table("marks", key=("harvest_id", "identifier"), values=("outcome", "sync", "at"))
_OWED = Table("owed", key=("rdi", "lane", "identifier"), values=("since", "due"))
_MISSING = Table("missing", key=("since", "arc_id"), values=())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _rows_of(arc: Arc) -> Iterator[Row]:
    arc_id, sync = arc.arc_id, arc.sync
    words = _folded(f"{arc.identifier} {arc.name or ''}")
    seen = (to_micros(arc.last_seen), arc.last_harvest_id is not None)
    state = (arc.status.value, sync.state.value, sync.converter)
    active = (to_micros(arc.active_since), arc.missing_since and to_micros(arc.missing_since))
    yield _ARCS, (arc.rdi, arc.identifier, *state, *seen, words, arc_id, *active)
    for harvest_id, mark in arc.marks.items():
        values = (mark.outcome.value, sync.state.value, to_micros(mark.at))
        yield _MARKS, (harvest_id, arc.identifier, *values)
    if sync.owed_since:
        times = (sync.owed_since, sync.next_attempt or sync.owed_since)
        yield _OWED, (arc.rdi, arc.lane.value, arc.identifier, *map(to_micros, times))
    if arc.status is ArcStatus.MISSING and arc.missing_since:
        yield _MISSING, (to_micros(arc.missing_since), arc_id)


ARC_DOCUMENTS = Schema(Arc, merge, (_ARCS, _MARKS, _OWED, _MISSING), _rows_of, supersede)


def _count_each(column: str, values: type[ArcStatus | SyncState | Outcome]) -> str:
    return ", ".join(f"count(*) FILTER (WHERE {column} = '{value}')" for value in values)


def _counts[C](kind: Callable[..., C], row: tuple[Any, ...]) -> C:
    """The row has the struct's own fields in order, a time as the last, then the sync states."""
    *own, time = row[: -len(SyncState)]
    states = dict(zip(map(str.lower, SyncState), row[-len(SyncState) :], strict=True))
    return kind(*own, from_micros(time), **states)


class MirroredArcIndex:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents

    async def page(self, matching: ArcFilter, after: tuple[str, str], limit: int) -> list[Arc]:
        condition, values = where(rdi=matching.rdis, status=matching.status, sync=matching.sync)
        for word in matching.words:
            condition += " AND (instr(words, ?) OR arc_id = ?)"
            values += [_folded(word), word]
        if matching.converter_below:
            condition += " AND converter < ? AND sync IN ('SYNCED', 'FAILED')"
            values.append(matching.converter_below)
        if matching.rdis == frozenset(after[:1]):  # Lets SQLite seek instead of skipping rows.
            condition += " AND identifier > ?"
            values.append(after[1])
        return await self._documents.find(
            f"SELECT arc_id FROM arcs WHERE {condition} AND (rdi, identifier) > (?, ?)"
            " ORDER BY rdi, identifier LIMIT ?",
            [*values, *after, limit],
        )

    async def counts(self, rdis: frozenset[str] | None) -> list[ArcCounts]:
        condition, values = where(rdi=rdis)
        rows = await self._documents.query(
            f"SELECT rdi, {_count_each('status', ArcStatus)},"
            " (SELECT min(since) FROM owed WHERE owed.rdi = arcs.rdi"
            f" AND lane != '{Lane.BACKGROUND}'),"
            f" {_count_each('sync', SyncState)} FROM arcs WHERE {condition} GROUP BY rdi",
            values,
        )
        return [_counts(ArcCounts, row) for row in rows]

    async def tally(self, harvest_id: str) -> Tally:
        [row] = await self._documents.query(
            f"SELECT {_count_each('outcome', Outcome)}, max(at), {_count_each('sync', SyncState)}"
            " FROM marks WHERE harvest_id = ?",
            [harvest_id],
        )
        return _counts(Tally, row)

    async def harvested(self, query: HarvestedQuery) -> list[str]:
        return await self._column(
            "SELECT identifier FROM marks WHERE harvest_id = ? AND identifier > ? AND outcome = ?"
            " ORDER BY identifier LIMIT ? OFFSET ?",
            *(query.harvest_id, query.after, query.outcome, query.limit, query.skip),
        )

    async def unseen(self, query: UnseenQuery) -> list[str]:
        since = to_micros(query.since)
        return await self._column(
            "SELECT identifier FROM arcs WHERE rdi = ? AND identifier > ? AND status = ?"
            " AND harvested AND last_seen < ? AND NOT EXISTS"
            " (SELECT 1 FROM marks WHERE harvest_id = ? AND marks.identifier = arcs.identifier)"
            " ORDER BY identifier LIMIT ?",
            *(query.rdi, query.after, query.status, since, query.harvest_id, query.limit),
        )

    async def active_at(self, rdi: str, time: datetime) -> int:
        [(count,)] = await self._documents.query(
            "SELECT count(*) FROM arcs WHERE rdi = ?1 AND active_since < ?2"
            " AND (status = 'ACTIVE' OR missing_since >= ?2)",
            [rdi, to_micros(time)],
        )
        return int(count)

    async def missing_before(self, time: datetime, limit: int) -> list[str]:
        sql = "SELECT arc_id FROM missing WHERE since < ? LIMIT ?"
        return await self._column(sql, to_micros(time), limit)

    async def owed_queues(self) -> list[Queue]:
        rows = await self._documents.query("SELECT DISTINCT rdi, lane FROM owed")
        return [Queue(rdi, Lane(lane)) for rdi, lane in rows]

    async def due(self, queue: Queue, by: datetime, after: str, limit: int) -> list[str]:
        return await self._column(
            "SELECT identifier FROM owed WHERE rdi = ? AND lane = ? AND due <= ?"
            " AND identifier > ? ORDER BY identifier LIMIT ?",
            *(*queue, to_micros(by), after, limit),
        )

    async def _column(self, sql: str, *values: object) -> list[str]:
        return [value for (value,) in await self._documents.query(sql, values)]
