"""The tables of the search index, and how they are written."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import msgspec

from arcdock.dataset.summary import Expected
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.search.adapters.sqlite import evidence
from arcdock.ingest.search.model.description import Description, content_of
from arcdock.ingest.search.model.words import TOKENS_VERSION
from arcdock.outputs import catalog
from arcdock.store.index_file import Connection, IndexFile

# The ids of an ARC's places and periods count up from the ARC's id, shifted by this many bits.
EXTENT_BITS = 24
LACK_BITS = {expected: 1 << number for number, expected in enumerate(Expected)}
IS_LEFT_OUT = "status = 'ACTIVE' AND coalesce(not_in_datacite, not_in_dcat) NOT NULL"

_SCHEMA = f"""
CREATE TABLE arcs (
    id INTEGER PRIMARY KEY, arc_id UNIQUE, rdi, identifier, status, sync, repository, page,
    content, doi, lacks, not_in_datacite, not_in_dcat
);
CREATE INDEX in_order ON arcs (rdi, identifier, status, sync, lacks);
CREATE INDEX by_lacks ON arcs (status, rdi, lacks);
CREATE INDEX by_doi ON arcs (doi, rdi, identifier) WHERE doi NOT NULL;
CREATE INDEX left_out ON arcs (rdi, not_in_datacite, not_in_dcat) WHERE {IS_LEFT_OUT};
CREATE TABLE descriptions (id INTEGER PRIMARY KEY, has_url, entry, summary);
CREATE TABLE outputs (id INTEGER PRIMARY KEY, dataset, oai_dc, datacite);
CREATE VIRTUAL TABLE texts USING fts5(names, rest, pieces, tokenize = ascii, columnsize = 0);
CREATE TABLE places (id INTEGER PRIMARY KEY, west, east, south, north);
CREATE TABLE periods (id INTEGER PRIMARY KEY, first, last);
CREATE VIRTUAL TABLE places_tree USING rtree_i32(id, west, east, south, north);
CREATE VIRTUAL TABLE periods_tree USING rtree_i32(id, first, last);
{evidence.SCHEMA}
CREATE TABLE state (token, release, holds_erased);
"""
# The search index is built anew when this changes: another release may read a crate differently.
_RELEASE = f"{version('arcdock')} {TOKENS_VERSION} {catalog.FORMAT} {_SCHEMA}"


def extents_of(id: str) -> str:
    return f"id >= {id} << {EXTENT_BITS} AND id < ({id} + 1) << {EXTENT_BITS}"


class SqliteIndexWriter:
    def __init__(self, file: IndexFile) -> None:
        self._file = file
        self._may_hold_erased = True

    async def token(self) -> str | None:
        return await self._file.run(token_in)

    async def recreate(self, token: str) -> None:
        await self._file.recreate(_SCHEMA)
        await self._run("INSERT INTO state VALUES (?, ?, 0)", token, _RELEASE)

    async def undescribed(self, arcs: Sequence[Arc]) -> list[Arc]:
        sql = f"SELECT arc_id, content FROM arcs WHERE arc_id IN ({', '.join('?' * len(arcs))})"
        held = dict(await self._run(sql, *(arc.arc_id for arc in arcs)))
        return [arc for arc in arcs if held.get(arc.arc_id) != content_of(arc)]

    async def put(self, arcs: Sequence[Arc], descriptions: Mapping[str, Description]) -> None:
        await self._file.run(_put, arcs, descriptions)

    async def erase(self, arcs: Sequence[Arc]) -> None:
        await self._file.run(_erase, arcs)
        self._may_hold_erased = True

    async def purge(self) -> None:
        if self._may_hold_erased and await self._run("SELECT 1 FROM state WHERE holds_erased"):
            self._file.rewriter.require_due()
            # FTS5 only notes a deletion. The words go when all its segments are merged.
            await self._run("INSERT INTO texts (texts) VALUES ('optimize')")
            await self._file.rewrite()
            await self._run("UPDATE state SET holds_erased = 0")
        self._may_hold_erased = False

    @property
    def is_purge_due(self) -> bool:
        return self._may_hold_erased and self._file.rewriter.is_due

    async def _run(self, sql: str, *values: object) -> list[tuple[str, str]]:
        return await self._file.run(_rows, sql, values)


def _rows(db: Connection, sql: str, values: Sequence[object]) -> list[tuple[str, str]]:
    return db.execute(sql, values).fetchall()


def token_in(db: Connection) -> str | None:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchall():
        return None
    rows = db.execute("SELECT token FROM state WHERE release = ?", (_RELEASE,)).fetchall()
    return rows[0][0] if rows else None


def _put(db: Connection, arcs: Sequence[Arc], descriptions: Mapping[str, Description]) -> None:
    new = {}
    for arc in arcs:
        page = arc.source and arc.source.url
        db.execute(
            "INSERT INTO arcs (arc_id, rdi, identifier, status, sync, repository, page)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (arc_id)"
            " DO UPDATE SET status = ?4, sync = ?5, repository = ?6, page = ?7",
            (arc.arc_id, arc.rdi, arc.identifier, arc.status, arc.sync.state, arc.sync.url, page),
        )
        if description := descriptions.get(arc.arc_id):
            new[_describe(db, arc, description)] = description.tokens
        evidence.put(db, arc, description.evidence if description else None)
    # The texts are written last and by rising id, or FTS5 would write a segment for each ARC.
    rows = [(id, *tokens) for id, tokens in sorted(new.items())]
    db.executemany("DELETE FROM texts WHERE rowid = ?", [row[:1] for row in rows])
    db.executemany("INSERT INTO texts (rowid, names, rest, pieces) VALUES (?, ?, ?, ?)", rows)


def _describe(db: Connection, arc: Arc, description: Description) -> int:
    id, summary, entry = _without_extents(db, arc), description.summary, description.entry
    kept, lacks = description.outputs, sum(LACK_BITS[expected] for expected in summary.lacks)
    db.execute(
        "UPDATE arcs SET content = ?, doi = lower(?), lacks = ?, not_in_datacite = ?,"
        " not_in_dcat = ? WHERE id = ?",
        (content_of(arc), summary.doi, lacks, kept.not_in_datacite, kept.not_in_dcat, id),
    )
    db.execute(
        "REPLACE INTO descriptions VALUES (?, ?, ?, ?)",
        (id, entry.has_url, None if summary.error else entry.text, msgspec.msgpack.encode(summary)),
    )
    db.execute(
        "REPLACE INTO outputs VALUES (?, ?, ?, ?)", (id, kept.dataset, kept.oai_dc, kept.datacite)
    )
    for table, extents in (("places", description.rectangles), ("periods", description.spans)):
        for number, extent in enumerate(extents, id << EXTENT_BITS):
            for copy in (table, f"{table}_tree"):
                db.execute(f"INSERT INTO {copy} VALUES (?{', ?' * len(extent)})", (number, *extent))
    return id


def _erase(db: Connection, arcs: Sequence[Arc]) -> None:
    for arc in arcs:
        if id := _without_extents(db, arc):
            evidence.delete(db, id)
            for table in ("arcs", "descriptions", "outputs", "texts"):
                db.execute(f"DELETE FROM {table} WHERE rowid = ?", (id,))
            db.execute("UPDATE state SET holds_erased = 1")


def _without_extents(db: Connection, arc: Arc) -> int:
    """Deletes the ARC's places and periods. Gives its id, or 0 if it has none."""
    [id] = db.execute("SELECT id FROM arcs WHERE arc_id = ?", (arc.arc_id,)).fetchone() or [0]
    for table in ("places", "periods"):
        own = db.execute(f"SELECT id FROM {table} WHERE {extents_of('?1')}", (id,)).fetchall()
        for copy in (table, f"{table}_tree"):
            db.executemany(f"DELETE FROM {copy} WHERE id = ?", own)
    return int(id)
