"""ARCs as CouchDB documents, with the tables that answer queries about them."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from arcdock.contracts.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.contracts.history import Loss
from arcdock.contracts.submission import Outcome
from arcdock.contracts.syncs import Lane
from arcdock.ingest.arcs.model.arc import Arc, Archived, ArcStatus, SyncState
from arcdock.ingest.arcs.model.erasing import waits_for
from arcdock.ingest.arcs.model.merging import merge, supersede
from arcdock.ingest.arcs.model.removing import returns_of
from arcdock.ingest.arcs.model.revising import attached, is_worth_archiving
from arcdock.ingest.arcs.ports import ArcFilter, Queue
from arcdock.kernel.edits import ATTACHMENT
from arcdock.store.documents import Documents, Schema, keep_highest
from arcdock.store.mirror import Row, Table, from_micros, to_micros, to_seconds, where

# The rare states get partial indexes, or listing them would walk through all the other ARCs.
_UNUSUAL = {"status": "status != 'ACTIVE'", "sync": "sync != 'SYNCED'"}
_ARCS = Table(
    "arcs",
    key=("rdi", "identifier"),
    values=(
        "status",
        "sync",
        "converter",
        "last_seen",
        "harvested",
        "arc_id",
        "active_since",
        "missing_since",
    ),
    indexes=(f"(status) WHERE {_UNUSUAL['status']}", f"(sync) WHERE {_UNUSUAL['sync']}"),
)
_COUNTS = Table("counts", key=("rdi", "status", "sync"), values=("arcs",), summed=True)
_MARKS = Table("marks", key=("harvest_id", "identifier"), values=("outcome", "had"))
_TALLIES = Table(
    "tallies", key=("harvest_id", "second", "outcome", "sync"), values=("arcs",), summed=True
)
_LOSSES = Table("losses", key=("harvest_id", "property", "identifier"), values=())
_RETURNS = Table("returns", key=("harvest_id", "identifier"), values=())
_TO_ARCHIVE = Table("to_archive", key=("changed", "arc_id"), values=("size", "urgent"))
_ERASURES = Table("erasures", key=("arc_id",), values=("open",), indexes=("(open) WHERE open",))
_OWED = Table(
    "owed",
    key=("rdi", "lane", "identifier"),
    values=("since", "due"),
    indexes=("(rdi, lane, since)",),
)
_QUEUED = Table("queued", key=("rdi", "lane", "second"), values=("arcs",), summed=True)
# An RDI's longest-waiting sync, upgrades aside. It is sought per lane, which the index makes fast.
OLDEST_OWED = f"""
    SELECT since, identifier FROM owed WHERE (rdi, lane, identifier) IN (
        SELECT ?1, value, (
            SELECT identifier FROM owed WHERE rdi = ?1 AND lane = value ORDER BY since LIMIT 1)
        FROM json_each('["{Lane.SMALL}", "{Lane.LARGE}"]'))
    ORDER BY since LIMIT 1"""
_PROJECTS = Table("projects", key=("project_id", "arc_id"), values=())
_MISSING = Table("missing", key=("since", "arc_id"), values=())

# With more earlier crates attached than this, or after this long, an ARC's crates are archived
# without waiting for a pause in the uploads.
_MOST_ATTACHED = 8
_LONGEST_WAIT = timedelta(minutes=10)
_LOSSES_LISTED = 50
_COUNTED = (ArcStatus.ACTIVE, ArcStatus.MISSING, ArcStatus.DELETED)


def _rows_of(arc: Arc) -> Iterator[Row]:
    arc_id, sync = arc.arc_id, arc.sync
    seen = (to_micros(arc.last_seen), arc.last_harvest_id is not None)
    state = (arc.status.value, sync.state.value, sync.converter)
    active = (to_micros(arc.active_since), arc.missing_since and to_micros(arc.missing_since))
    yield _ARCS, (arc.rdi, arc.identifier, *state, *seen, arc_id, *active)
    yield _COUNTS, (arc.rdi, arc.status.value, sync.state.value, 1)
    for harvest_id, mark in arc.marks.items():
        had = () if mark.outcome is Outcome.NEW else mark.had or arc.fingerprint.filled
        yield _MARKS, (harvest_id, arc.identifier, mark.outcome.value, _listed(had))
        yield _TALLIES, (harvest_id, to_seconds(mark.at), mark.outcome.value, sync.state.value, 1)
        for name in mark.lost:
            yield _LOSSES, (harvest_id, name, arc.identifier)
    for harvest_id in returns_of(arc):
        yield _RETURNS, (harvest_id, arc.identifier)
    if is_worth_archiving(waiting := attached(arc)) or arc.discarded:
        size = arc.size + sum(one.size for one in waiting)
        urgent = bool(arc.discarded) or len(waiting) > _MOST_ATTACHED
        yield _TO_ARCHIVE, (to_micros(arc.last_changed), arc_id, size, urgent)
    if arc.erasure:
        yield _ERASURES, (arc_id, bool(waits_for(arc)))
    if sync.project_id:
        yield _PROJECTS, (sync.project_id, arc_id)
    if sync.owed_since:
        times = (sync.owed_since, sync.next_attempt or sync.owed_since)
        yield _OWED, (arc.rdi, arc.lane.value, arc.identifier, *map(to_micros, times))
        yield _QUEUED, (arc.rdi, arc.lane.value, to_seconds(sync.owed_since), 1)
    if arc.status is ArcStatus.MISSING and arc.missing_since:
        yield _MISSING, (to_micros(arc.missing_since), arc_id)


def _listed(names: Iterable[str]) -> str:
    """Puts each name between line ends, so that SQL's instr() matches whole names only."""
    return "\n".join(("", *names, ""))


ARC_DOCUMENTS = Schema(
    Arc,
    merge,
    (
        _ARCS,
        _COUNTS,
        _MARKS,
        _TALLIES,
        _OWED,
        _QUEUED,
        _MISSING,
        _LOSSES,
        _RETURNS,
        _TO_ARCHIVE,
        _ERASURES,
        _PROJECTS,
    ),
    _rows_of,
    supersede,
    attachments_of=lambda arc: arc.attachments,
)
ARCHIVE_DOCUMENTS = Schema(
    Archived,
    keep_highest(lambda one: (one.emptied, one.base is None, one.base or "")),
    attachments_of=lambda one: {} if one.emptied else {one.base or "": ATTACHMENT},
)


def _count_each(column: str, values: Iterable[ArcStatus | SyncState | Outcome]) -> str:
    return ", ".join(f"sum(arcs) FILTER (WHERE {column} = '{value}')" for value in values)


def _named(values: Iterable[str], sums: Iterable[int | None]) -> dict[str, Any]:
    return {value.lower(): total or 0 for value, total in zip(values, sums, strict=True)}


def _arcs_with(status: str | None, sync: str | None) -> str:
    """The SQL after FROM, up to the next condition. It names the partial index that fits."""
    if sync and sync != SyncState.SYNCED and status in (None, ArcStatus.ACTIVE):
        return f"arcs INDEXED BY arcs_1 WHERE {_UNUSUAL['sync']} AND"
    if status and status != ArcStatus.ACTIVE:
        return f"arcs INDEXED BY arcs_0 WHERE {_UNUSUAL['status']} AND"
    return "arcs WHERE"


class MirroredArcIndex:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents

    async def page(self, matching: ArcFilter, after: tuple[str, str], limit: int) -> list[Arc]:
        condition, values = where(rdi=matching.rdis, status=matching.status, sync=matching.sync)
        if not matching.shows_erased:
            condition += " AND status != 'ERASED'"
        if matching.converter_below:
            condition += " AND converter < ? AND sync IN ('SYNCED', 'FAILED')"
            values.append(matching.converter_below)
        if matching.rdis == frozenset(after[:1]):  # Lets SQLite seek instead of skipping rows.
            condition += " AND identifier > ?"
            values.append(after[1])
        return await self._documents.find(
            f"SELECT arc_id FROM {_arcs_with(matching.status, matching.sync)} {condition}"
            " AND (rdi, identifier) > (?, ?) ORDER BY rdi, identifier LIMIT ?",
            [*values, *after, limit],
        )

    async def total(self, matching: ArcFilter) -> int:
        condition, values = where(rdi=matching.rdis, status=matching.status, sync=matching.sync)
        if not matching.shows_erased:
            condition += " AND status != 'ERASED'"
        sql = f"SELECT coalesce(sum(arcs), 0) FROM counts WHERE {condition}"
        [(total,)] = await self._documents.query(sql, values)
        return int(total)

    async def counts(self, rdis: frozenset[str] | None) -> list[ArcCounts]:
        condition, values = where(rdi=rdis)
        rows = await self._documents.query(
            f"SELECT rdi, {_count_each('status', _COUNTED)}, {_count_each('sync', SyncState)}"
            f" FROM counts WHERE {condition}"
            " AND NOT (status = 'ERASED' AND sync = 'SYNCED') GROUP BY rdi",
            values,
        )
        return [
            ArcCounts(rdi, oldest_owed=self._oldest(rdi), **_named((*_COUNTED, *SyncState), sums))
            for rdi, *sums in rows
        ]

    def _oldest(self, rdi: str) -> datetime | None:
        oldest = self._documents.local(OLDEST_OWED, [rdi])
        return from_micros(oldest[0][0]) if oldest else None

    async def tally(self, harvest_id: str) -> Tally:
        [(last, *sums)] = await self._documents.query(
            f"SELECT max(second) * 1000000, {_count_each('outcome', Outcome)},"
            f" {_count_each('sync', SyncState)} FROM tallies WHERE harvest_id = ?",
            [harvest_id],
        )
        counts, losses = _named((*Outcome, *SyncState), sums), tuple(self._losses(harvest_id))
        return Tally(last_upload=from_micros(last), losses=losses, **counts)

    def _losses(self, harvest_id: str) -> Iterator[Loss]:
        for name, count in self._documents.local(
            "SELECT property, count(*) FROM losses WHERE harvest_id = ?"
            " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?",
            [harvest_id, _LOSSES_LISTED],
        ):
            sql = "SELECT count(*) FROM marks WHERE harvest_id = ? AND instr(had, ?)"
            [(had,)] = self._documents.local(sql, [harvest_id, _listed([name])])
            yield Loss(name, count, had)

    async def harvested(self, query: HarvestedQuery) -> list[str]:
        return await self._column(
            "SELECT identifier FROM marks WHERE harvest_id = ? AND identifier > ? AND outcome = ?"
            " ORDER BY identifier LIMIT ? OFFSET ?",
            *(query.harvest_id, query.after, query.outcome, query.limit, query.skip),
        )

    async def returned(self, harvest_id: str, after: str, limit: int) -> list[str]:
        return await self._column(
            "SELECT identifier FROM returns WHERE harvest_id = ? AND identifier > ?"
            " ORDER BY identifier LIMIT ?",
            *(harvest_id, after, limit),
        )

    async def unseen(self, query: UnseenQuery) -> list[str]:
        since = to_micros(query.since)
        return await self._column(
            f"SELECT identifier FROM {_arcs_with(query.status, None)} rdi = ? AND identifier > ?"
            " AND status = ? AND harvested AND last_seen < ? AND NOT EXISTS"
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
        rows = await self._documents.query("SELECT DISTINCT rdi, lane FROM queued")
        return [Queue(rdi, Lane(lane)) for rdi, lane in rows]

    async def due(self, queue: Queue, by: datetime, after: str, limit: int) -> list[str]:
        return await self._column(
            "SELECT identifier FROM owed WHERE rdi = ? AND lane = ? AND due <= ?"
            " AND identifier > ? ORDER BY identifier LIMIT ?",
            *(*queue, to_micros(by), after, limit),
        )

    async def to_archive(
        self, now: datetime, pause: timedelta, limit: int
    ) -> list[tuple[str, int]]:
        if not self._documents.local("SELECT 1 FROM to_archive LIMIT 1"):
            return []
        return await self._documents.query(
            "SELECT arc_id, size FROM to_archive WHERE urgent OR changed < ?"
            " OR (SELECT max(changed) FROM to_archive) < ? LIMIT ?",
            [to_micros(now - _LONGEST_WAIT), to_micros(now - pause), limit],
        )

    async def open_erasures(self) -> list[Arc]:
        sql = "SELECT arc_id FROM erasures WHERE open"
        return await self._documents.find(sql) if self._documents.local(f"{sql} LIMIT 1") else []

    async def ever_erased(self) -> list[Arc]:
        return await self._documents.find("SELECT arc_id FROM erasures")

    async def _column(self, sql: str, *values: object) -> list[str]:
        return [value for (value,) in await self._documents.query(sql, values)]
