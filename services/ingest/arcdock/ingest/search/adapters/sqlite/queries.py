"""The questions that the search index answers.

Matches are not ranked by how rare their words are: that order would tell of other RDIs' ARCs.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import msgspec
from msgspec.structs import replace

from arcdock.dataset.summary import Summary
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.search.adapters.sqlite.prefixes import with_whole_words
from arcdock.ingest.search.adapters.sqlite.tables import (
    EXTENT_BITS,
    LACK_BITS,
    extents_of,
    token_in,
)
from arcdock.ingest.search.model.description import content_of
from arcdock.ingest.search.ports import ArcName, Completeness, Criteria, Hit, Position
from arcdock.kernel.errors import ArcdockError, InvalidError
from arcdock.outputs.catalog import Edition, Entry, Page, fairagro_page_of, page_of
from arcdock.outputs.kept import dataset_in
from arcdock.store.index_file import Connection, IndexFile, cpu_limit
from arcdock.store.mirror import where

# Up to this many matches are looked up and sorted. With more, a walk in order soon fills a page.
_FEW = 5000
# A count walks much further than a page does, so looking up pays for this many times as many.
_COUNTING_FACTOR = 4
_ALL = "arcs INDEXED BY in_order"
_PAGES_AHEAD = 5
_PAGE_BYTES = 2 << 20
# In characters of FTS5's syntax, which a dozen words stay within.
_SHORT_QUERY = 1000
_LONG_QUERY_SECONDS = 0.5
_MATCHES_AHEAD = (
    "SELECT rowid FROM texts(?) WHERE +rowid IN ahead"
    " AND rowid BETWEEN (SELECT min(id) FROM ahead) AND (SELECT max(id) FROM ahead)"
)


class SqliteSearchIndex:
    def __init__(self, file: IndexFile) -> None:
        self._file = file

    async def find(self, criteria: Criteria, after: Position, limit: int) -> list[Hit]:
        return await self._file.run(_within_budget, _find, criteria, after, limit)

    async def total(self, criteria: Criteria, most: int) -> int:
        return await self._file.run(_within_budget, _total, criteria, most)

    async def summary(self, arc: Arc) -> Summary | None:
        return await self._file.run(_summary, arc)

    async def same_as(
        self, arc: Arc, doi: str, rdis: frozenset[str] | None, limit: int
    ) -> tuple[list[ArcName], int]:
        return await self._file.run(_same_as, arc, doi, rdis, limit)

    async def completeness(self, rdis: frozenset[str] | None) -> list[Completeness]:
        return await self._file.run(_completeness, rdis)

    async def entries(self, edition: Edition, after: str, last: str | None) -> Page:
        return await self._file.run(_entries, edition, after, last)


def _within_budget[R](
    db: Connection, search: Callable[..., R], criteria: Criteria, *arguments: object
) -> R:
    """Limits the CPU time of a search for a long text, since all searches share one thread."""
    if not criteria.text:
        return search(db, criteria, *arguments)
    if len(criteria.text.anywhere) <= _SHORT_QUERY:
        return search(db, replace(criteria, text=with_whole_words(db, criteria.text)), *arguments)
    msg = "This text takes too long to search for. Use fewer or shorter terms"
    with cpu_limit(db, _LONG_QUERY_SECONDS, InvalidError.at("q", type="too_costly", msg=msg)):
        return search(db, criteria, *arguments)


def _find(db: Connection, criteria: Criteria, after: Position, limit: int) -> list[Hit]:
    text, hits = criteria.text, list[Hit]()
    if after.is_by_name:
        found = _matching(db, criteria, text and text.in_names, after, limit)
        hits, after = [Hit(arc_id, True) for arc_id in found], Position()
    if text and len(hits) < limit:
        match = f"({text.anywhere}) NOT ({text.in_names})"
        hits += [Hit(id, False) for id in _matching(db, criteria, match, after, limit - len(hits))]
    return hits


def _total(db: Connection, criteria: Criteria, most: int) -> int:
    few = _FEW * _COUNTING_FACTOR
    source, condition, values = _filtered(db, criteria, few)
    ids = f"SELECT id FROM {source} WHERE {condition}"
    if criteria.text:
        match = criteria.text.anywhere
        # Where few ARCs meet the other filters, only the text of those is looked at.
        few = _FEW if source == _ALL else few
        if _collect(db, "ahead", f"{ids} LIMIT {few + 1}", values) <= few:
            ids, values = _MATCHES_AHEAD, [match]
        else:
            # An RDI's ids mostly lie together, so counting begins at one of them and wraps around.
            ids = " UNION ALL ".join(
                f"SELECT id FROM texts(?) CROSS JOIN arcs ON id = texts.rowid WHERE {condition}"
                f" AND texts.rowid {side} (SELECT min(id) FROM ahead)"
                for side in (">=", "<")
            )
            values = [match, *values] * 2
    return int(db.execute(f"SELECT count(*) FROM ({ids} LIMIT ?)", [*values, most]).fetchone()[0])


def _filtered(db: Connection, criteria: Criteria, few: int) -> tuple[str, str, list[object]]:
    """The ARCs that meet all but the text: where to read them, a condition, and its values."""
    arcs = criteria.arcs
    condition, values = where(rdi=arcs.rdis, status=arcs.status, sync=arcs.sync)
    if criteria.lacks:
        condition += f" AND lacks & {LACK_BITS[criteria.lacks]}"
    source = _ALL
    for table, overlaps, edges in _overlaps(criteria):
        ids = f"SELECT id >> {EXTENT_BITS} FROM {table}_tree WHERE {overlaps} LIMIT {few + 1}"
        if db.execute(f"SELECT count(*) FROM ({ids})", edges).fetchone()[0] <= few:
            few = _collect(db, f"of_{table}", ids, edges)
            source = f"of_{table} CROSS JOIN arcs USING (id)"
        own = f"{table} WHERE {extents_of('arcs.id')}"
        condition += f" AND EXISTS (SELECT 1 FROM {own} AND ({overlaps}) LIMIT 1)"
        values += edges
    return source, condition, values


def _matching(
    db: Connection, criteria: Criteria, match: str | None, after: Position, limit: int
) -> list[str]:
    source, condition, values = _filtered(db, criteria, _FEW)
    if criteria.arcs.rdis == frozenset([after.rdi]):  # Lets SQLite seek instead of skipping rows.
        condition += " AND identifier > ?"
        values.append(after.identifier)
    walk = f"{condition} AND (rdi, identifier) > (?, ?) ORDER BY rdi, identifier LIMIT ?"
    values += [after.rdi, after.identifier]
    if match:
        if _collect_texts(db, match, f"SELECT id FROM {source} WHERE {walk}", values, limit):
            source = "of_texts CROSS JOIN arcs USING (id)"
        walk = f"+arcs.id IN of_texts AND {walk}"
    rows = db.execute(f"SELECT arc_id FROM {source} WHERE {walk}", [*values, limit])
    return [arc_id for (arc_id,) in rows]


def _collect_texts(
    db: Connection, match: str, next_ids: str, values: Sequence[object], limit: int
) -> bool:
    """Collects at least the matches that the page needs. Tells whether those are few."""
    matches = "SELECT rowid FROM texts(?)"
    if _collect(db, "of_texts", f"{matches} LIMIT {_FEW + 1}", [match]) <= _FEW:
        return True
    # A frequent word fills the page from the next few ARCs, whose ids mostly lie close together.
    most = _PAGES_AHEAD * limit
    ahead = _collect(db, "ahead", next_ids, [*values, most])
    found = _collect(db, "of_texts", _MATCHES_AHEAD, [match])
    return found >= limit or ahead < most or _collect(db, "of_texts", matches, [match]) <= _FEW


def _collect(db: Connection, table: str, ids: str, values: Sequence[object]) -> int:
    db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table} (id INTEGER PRIMARY KEY)")
    db.execute(f"DELETE FROM {table}")
    return db.execute(f"INSERT OR IGNORE INTO {table} {ids}", values).rowcount


def _overlaps(criteria: Criteria) -> Iterator[tuple[str, str, list[int]]]:
    """For the box and the period asked for: a table, a condition on its rows, and its values."""
    if rectangles := criteria.rectangles:
        overlaps = ["(east >= ? AND west <= ? AND north >= ? AND south <= ?)"] * len(rectangles)
        yield "places", " OR ".join(overlaps), [edge for one in rectangles for edge in one]
    if criteria.span:
        yield "periods", "last >= ? AND first <= ?", list(criteria.span)


def _summary(db: Connection, arc: Arc) -> Summary | None:
    sql = "SELECT summary FROM arcs JOIN descriptions USING (id) WHERE arc_id = ? AND content = ?"
    row = db.execute(sql, (arc.arc_id, content_of(arc))).fetchone() if token_in(db) else None
    return msgspec.msgpack.decode(row[0], type=Summary) if row else None


def _same_as(
    db: Connection, arc: Arc, doi: str, rdis: frozenset[str] | None, limit: int
) -> tuple[list[ArcName], int]:
    condition, values = where(rdi=rdis)
    others = f"arcs WHERE {condition} AND doi = lower(?) AND (rdi, identifier) != (?, ?)"
    values += [doi, arc.rdi, arc.identifier]
    [(count,)] = db.execute(f"SELECT count(*) FROM {others}", values)
    sql = f"SELECT arc_id, rdi, identifier FROM {others} ORDER BY rdi, identifier LIMIT {limit}"
    return [ArcName(*row) for row in db.execute(sql, values)], count


def _completeness(db: Connection, rdis: frozenset[str] | None) -> list[Completeness]:
    condition, values = where(status=ArcStatus.ACTIVE, rdi=rdis)
    sql = f"SELECT rdi, lacks, count(*) FROM arcs WHERE {condition} GROUP BY rdi, lacks"
    by_rdi = defaultdict[str, Counter[int]](Counter)
    for rdi, lacks, count in db.execute(sql, values) if token_in(db) else ():
        by_rdi[rdi][lacks] = count
    return [
        Completeness(
            rdi,
            counts.total(),
            {
                expected: sum(count for lacks, count in counts.items() if lacks & bit)
                for expected, bit in LACK_BITS.items()
            },
        )
        for rdi, counts in by_rdi.items()
    ]


def _entries(db: Connection, edition: Edition, after: str, last: str | None) -> Page:
    cursor = db.execute(
        "SELECT identifier, entry, has_url, repository, page,"
        " iif(?, (SELECT dataset FROM outputs WHERE outputs.id = arcs.id), NULL)"
        " FROM arcs INDEXED BY in_order"
        " CROSS JOIN descriptions USING (id) WHERE rdi = ? AND identifier > ?"
        " AND identifier <= coalesce(?, x'') AND status = ? ORDER BY identifier",
        # The blob x'' stands for no limit, since any text sorts before it.
        (bool(edition.profile), edition.rdi.name, after, last, ArcStatus.ACTIVE),
    )
    # A profile's page is smaller: its text is longer, and other queries wait while it is written.
    most_bytes = _PAGE_BYTES // 4 if edition.profile else _PAGE_BYTES
    listed: list[tuple[Entry, str | None, str | None]] = []
    datasets, size = [], 0
    with closing(cursor):
        for identifier, text, has_url, repository, page, dataset in cursor:
            if listed and (size >= most_bytes or text is None):
                last = after
                break
            if text is None:
                raise ArcdockError(
                    f"The crate of '{identifier}' cannot be read, so the catalog would lack it."
                )
            listed.append((Entry(text, has_url), repository, page))
            if dataset:
                datasets.append((dataset_in(dataset), page))
            size, after = size + len(text), identifier
    if edition.profile:
        return fairagro_page_of(edition.rdi, datasets, last or "")
    return page_of(listed, last or "")
