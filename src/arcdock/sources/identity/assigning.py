"""Gives each dataset of a pull its ARC: the stored one of the same dataset, or else a new one.

Which values are shared is known only once all is read, so a dataset in doubt waits until then.
Everything is kept on disk, and memory stays flat at any number.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Source
from arcdock.crate.nodes import MAX_IDENTIFIER_LENGTH
from arcdock.sources.identity.evidence import (
    Evidence,
    Rank,
    arc_keys,
    contradicts,
    names_for,
    record_keys,
)
from arcdock.sources.identity.known import KnownArc

_SCHEMA = """
-- `dataset` is set once the ARC is taken; `evidence` once it is known; `arc` unless it is new.
CREATE TABLE arcs (identifier TEXT PRIMARY KEY, url, active, seen, arc, evidence, dataset);
CREATE INDEX arcs_by_url ON arcs (url);
CREATE INDEX arcs_by_dataset ON arcs (dataset);
CREATE TABLE waiting (dataset, evidence, content, identifier);
CREATE INDEX waiting_by_dataset ON waiting (dataset);
CREATE TABLE uncounted (evidence);
CREATE TABLE record_keys (key, dataset, rank, PRIMARY KEY (key, dataset)) WITHOUT ROWID;
CREATE TABLE arc_keys (key, identifier, PRIMARY KEY (key, identifier)) WITHOUT ROWID;
"""
_CANDIDATES = """
SELECT r.rank, r.key, r.dataset, a.identifier, a.evidence
FROM record_keys r CROSS JOIN arc_keys k ON k.key = r.key CROSS JOIN arcs a USING (identifier)
WHERE a.dataset IS NULL AND a.evidence IS NOT NULL
  AND EXISTS (SELECT 1 FROM waiting WHERE dataset = r.dataset AND identifier IS NULL)
  AND NOT EXISTS (SELECT 1 FROM record_keys WHERE key = r.key AND dataset <> r.dataset)
ORDER BY r.rank, a.active DESC, a.seen DESC, a.identifier
"""
_LAST_PAIRS = """
SELECT r.dataset, a.identifier, a.evidence FROM (
  SELECT key, dataset FROM record_keys k
  WHERE rank = ? AND NOT EXISTS (SELECT 1 FROM arcs WHERE dataset = k.dataset)
  GROUP BY key HAVING count(*) = 1
) r CROSS JOIN arc_keys USING (key) CROSS JOIN arcs a USING (identifier)
WHERE a.dataset IS NULL AND a.active AND a.evidence IS NOT NULL
  AND EXISTS (SELECT 1 FROM waiting WHERE dataset = r.dataset AND identifier IS NULL)
GROUP BY key HAVING count(*) = 1
"""
_PAGE = 100

_encode = msgspec.msgpack.encode
_evidence = msgspec.msgpack.Decoder(Evidence).decode
_arc = msgspec.msgpack.Decoder(KnownArc).decode


class Described(msgspec.Struct, frozen=True):
    """One dataset of a record."""

    evidence: Evidence
    # Its pickled description; or a crate, which brings its own `identifier`.
    content: bytes
    identifier: str | None = None


class Identities:
    """The methods that go through many rows yield after each, so that a caller can take turns."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # An empty name gives a temporary file.
        self._db.executescript(_SCHEMA)
        self._has_arc_keys = False
        self._in_doubt: set[str] = set()
        self.close = self._db.close

    def add(self, arcs: Iterable[KnownArc]) -> None:
        for arc in arcs:
            source, seen = arc.source, arc.metadata.last_seen.timestamp()
            evidence = _encode(_stored(arc)) if source and source.digest else None
            row = (arc.identifier, source and source.url, arc.is_active, seen, _encode(arc))
            self._db.execute("REPLACE INTO arcs VALUES (?, ?, ?, ?, ?, ?, NULL)", (*row, evidence))

    def arcs_from(self, url: str) -> list[KnownArc]:
        """Those that came from a record, the last seen first."""
        query = "SELECT arc FROM arcs WHERE url = ? OR url BETWEEN ? AND ? ORDER BY seen DESC"
        return [_arc(arc) for (arc,) in self._db.execute(query, (url, f"{url}#", f"{url}#g"))]

    def keep(self, arc: KnownArc, evidence: Evidence | None = None) -> None:
        """Its record is still listed, so no other may have it. Without `evidence`, as stored."""
        evidence = evidence or _stored(arc)
        self._take(arc.identifier, evidence.dataset)
        self._db.execute("INSERT INTO uncounted VALUES (?)", (_encode(evidence),))

    def identify(self, found: Described) -> str | None:
        """The identifier, if its record gave the same dataset before. Otherwise it waits."""
        new = found.evidence
        query = "SELECT arc FROM arcs WHERE url = ? ORDER BY seen DESC"
        for (blob,) in self._db.execute(query, (new.source.url,)).fetchall():
            arc = _arc(blob)
            old = _stored(arc)
            is_same = bool(old.source.digest) and old.values == new.values and old.has_title_of(new)
            if found.identifier:
                is_same = found.identifier == arc.identifier
            if is_same:
                self.keep(arc, new)
                return arc.identifier
        row = (new.dataset, _encode(new), found.content, found.identifier)
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?)", row)
        self._count(new)
        if found.identifier:
            self._take(found.identifier, new.dataset)
        return None

    def has_unmatched(self) -> bool:
        unmatched = (
            "identifier IS NULL AND NOT EXISTS (SELECT 1 FROM arcs WHERE dataset = w.dataset)"
        )
        return self._first(f"SELECT 1 FROM waiting w WHERE {unmatched}") is not None

    def index(self) -> Iterator[None]:
        """Must go before `match` and `resolved`. A night with nothing new does without."""
        for (evidence,) in self._db.execute("SELECT evidence FROM uncounted"):
            self._count(_evidence(evidence))
            yield
        self._db.execute("DELETE FROM uncounted")
        if not self._has_arc_keys:
            self._has_arc_keys = True
            for (blob,) in self._db.execute("SELECT arc FROM arcs WHERE arc IS NOT NULL"):
                arc = _arc(blob)
                self._add_arc_keys(arc.identifier, _stored(arc))
                yield

    def without_evidence(self) -> Iterator[list[KnownArc]]:
        """The free ARCs of which only their crates can tell, in pages."""
        query = (
            "SELECT rowid, arc FROM arcs WHERE rowid > ? AND +dataset IS NULL AND evidence IS NULL"
            " ORDER BY rowid LIMIT ?"
        )
        after = 0
        while rows := self._db.execute(query, (after, _PAGE)).fetchall():
            after = rows[-1][0]
            yield [_arc(arc) for _, arc in rows]

    def learn(self, arc: KnownArc, identifiers: tuple[str, ...], links: tuple[str, ...]) -> None:
        stored = _stored(arc)
        evidence = Evidence(
            replace(stored.source, identifiers=identifiers, links=links), stored.title
        )
        update = "UPDATE arcs SET evidence = ? WHERE identifier = ?"
        self._db.execute(update, (_encode(evidence), arc.identifier))
        self._add_arc_keys(arc.identifier, evidence)

    def match(self, *, is_whole: bool) -> Iterator[None]:
        """Hands out the free ARCs, by the strongest evidence first."""
        for rank, key, dataset, identifier, blob in self._db.execute(_CANDIDATES):
            yield
            if self._is_taken(identifier, dataset):
                continue
            record, arc = self._waiting(dataset), _evidence(blob)
            same_title = record.has_title_of(arc)
            # One dataset may have several ARCs, but so has a collection.
            if self._is_repeated("arc_keys", key) and (rank == Rank.TITLE or not same_title):
                continue
            if contradicts(record, arc, identifier, Rank(rank), self._is_shared_on_either_side):
                continue
            if is_whole or same_title or arc.source.url in ("", record.source.url):
                self._take(identifier, dataset)
            else:  # The ARC's own record may be on the part of the list that is lacking.
                self._in_doubt.add(dataset)

    def match_edited_twins(self) -> Iterator[None]:
        """Among the entries of a list that only their content tells apart, pairs the one that is
        left over with the one ARC that is. It goes last, and needs the whole list."""
        for dataset, identifier, blob in self._db.execute(_LAST_PAIRS, (int(Rank.CONTENT),)):
            yield
            is_free = not self._is_taken(identifier, dataset)
            if is_free and self._waiting(dataset).is_twin_of(_evidence(blob)):
                self._take(identifier, dataset)

    def resolved(self, *, only_new: bool = False) -> Iterator[tuple[Described, str | None, bool]]:
        """Each waiting dataset, its identifier unless that is in doubt, and whether it is adopted.

        With `only_new`, those that have anything in common with a free ARC go on waiting.
        """
        query = "SELECT rowid, * FROM waiting WHERE rowid > ? ORDER BY rowid LIMIT 1"
        number = 0
        while row := self._db.execute(query, (number,)).fetchone():
            number, dataset, blob, content, own = row
            found = Described(_evidence(blob), content, own)
            identifier = own or self._first(
                "SELECT identifier FROM arcs WHERE dataset = ?", dataset
            )
            if only_new and (own or self._resembles_a_free_arc(found.evidence)):
                continue
            if identifier is None and dataset not in self._in_doubt:
                identifier = self._new_name(found.evidence)
            adopt = "UPDATE arcs SET url = '' WHERE identifier = ? AND arc NOTNULL AND url IS NULL"
            self._db.execute("DELETE FROM waiting WHERE rowid = ?", (number,))
            yield found, identifier, self._db.execute(adopt, (identifier,)).rowcount == 1

    def _new_name(self, evidence: Evidence) -> str | None:
        for name in names_for(evidence, lambda key: self._is_repeated("record_keys", key)):
            is_free = not self._first("SELECT 1 FROM arcs WHERE identifier = ?", name)
            if is_free and len(name) <= MAX_IDENTIFIER_LENGTH:
                self._take(name, evidence.dataset)
                return name
        return None

    def _resembles_a_free_arc(self, evidence: Evidence) -> bool:
        query = "SELECT 1 FROM arc_keys CROSS JOIN arcs USING (identifier)"
        query += " WHERE key = ? AND dataset IS NULL"
        return any(self._first(query, key) for _, key in record_keys(evidence))

    def _waiting(self, dataset: str) -> Evidence:
        return _evidence(self._first("SELECT evidence FROM waiting WHERE dataset = ?", dataset))

    def _is_taken(self, identifier: str, dataset: str) -> bool:
        """Whether either has its counterpart."""
        query = "SELECT 1 FROM arcs WHERE dataset = ? OR (identifier = ? AND dataset NOTNULL)"
        return bool(self._first(query, dataset, identifier))

    def _take(self, identifier: str, dataset: str) -> None:
        self._db.execute(
            "INSERT INTO arcs (identifier, dataset) VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET dataset = excluded.dataset WHERE dataset IS NULL",
            (identifier, dataset),
        )

    def _count(self, record: Evidence) -> None:
        rows = [(key, record.dataset, int(rank)) for rank, key in sorted(record_keys(record))]
        self._db.executemany("INSERT OR IGNORE INTO record_keys VALUES (?, ?, ?)", rows)

    def _add_arc_keys(self, identifier: str, evidence: Evidence) -> None:
        rows = [(key, identifier) for key in arc_keys(identifier, evidence)]
        self._db.executemany("INSERT OR IGNORE INTO arc_keys VALUES (?, ?)", rows)

    def _is_shared_on_either_side(self, key: str) -> bool:
        return self._is_repeated("record_keys", key) or self._is_repeated("arc_keys", key)

    def _is_repeated(self, table: str, key: str) -> bool:
        return bool(self._first(f"SELECT 1 FROM {table} WHERE key = ? LIMIT 1 OFFSET 1", key))

    def _first(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]


def _stored(arc: KnownArc) -> Evidence:
    return Evidence(arc.source or Source(""), arc.name or "")
