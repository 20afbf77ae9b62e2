"""Gives each dataset of a pull its ARC: the stored one of the same dataset, or else a new one.

A value that several records share identifies none of them, and that is known only once all are
read. So a dataset whose ARC is not obvious waits until then. Everything is kept on disk, so memory
does not grow with the number of records.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from arcdock.crate.nodes import MAX_IDENTIFIER_LENGTH
from arcdock.sources.identity.evidence import (
    Evidence,
    arc_signs,
    former_names,
    is_address,
    keys_to_look_up,
    names_for,
    record_signs,
)
from arcdock.sources.identity.known import MOST_ASKED, KnownArc
from arcdock.sources.identity.sameness import Match, Signs, same_dataset

_SCHEMA = """
-- `dataset` is set once the ARC is taken, `arc` unless it is new, `signs` if a record resembles it.
CREATE TABLE arcs (identifier TEXT PRIMARY KEY, url, seen, arc, signs, dataset);
CREATE INDEX arcs_by_url ON arcs (url);
CREATE INDEX arcs_by_dataset ON arcs (dataset);
-- The datasets that have been handed out with an identifier.
CREATE TABLE settled (dataset PRIMARY KEY) WITHOUT ROWID;
-- What is known to be erased: a `value` is of the `kind` page, dataset or name.
CREATE TABLE erased (kind, value, PRIMARY KEY (kind, value)) WITHOUT ROWID;
CREATE TABLE waiting (dataset, evidence, signs, content, identifier);
CREATE TABLE record_keys (key, dataset, PRIMARY KEY (key, dataset)) WITHOUT ROWID;
CREATE TABLE arc_keys (key, identifier, PRIMARY KEY (key, identifier)) WITHOUT ROWID;
-- Several stored datasets have a key if several pulled ARCs have it, or ARCs with different texts.
-- A harvester may have given one dataset several ARCs.
CREATE TABLE pulled_keys (key, identifier, PRIMARY KEY (key, identifier)) WITHOUT ROWID;
CREATE TABLE stored_keys (key, texts, PRIMARY KEY (key, texts)) WITHOUT ROWID;
CREATE TABLE pairs (dataset, identifier, is_sure, is_weak, agreement, match, at_home, active, seen);
-- Each dataset with the ARCs that an earlier mapping may have made of it.
CREATE TABLE remapped (dataset, identifier, differences, PRIMARY KEY (dataset, identifier));
CREATE INDEX remapped_by_arc ON remapped (identifier);
"""
_FREE_ARCS = """
SELECT identifier, arc, signs FROM arcs WHERE +dataset IS NULL AND identifier IN (
  SELECT identifier FROM arc_keys WHERE key IN (SELECT value FROM json_each(?)) LIMIT 100
) ORDER BY identifier
"""
_SHARED = """
SELECT value FROM json_each(?) asked
WHERE EXISTS (SELECT 1 FROM record_keys WHERE key = asked.value LIMIT 1 OFFSET 1)
   OR EXISTS (SELECT 1 FROM pulled_keys WHERE key = asked.value LIMIT 1 OFFSET 1)
   OR EXISTS (SELECT 1 FROM stored_keys WHERE key = asked.value LIMIT 1 OFFSET 1)
"""
_BEST_PAIRS_FIRST = """
SELECT dataset, identifier, is_sure FROM pairs
ORDER BY is_weak, agreement DESC, match, at_home DESC, active DESC, seen DESC, identifier, rowid
"""
_CLOSEST_TO_EACH_OTHER = """
SELECT identifier, dataset FROM remapped pair WHERE NOT EXISTS (
  SELECT 1 FROM remapped rival WHERE rival.rowid <> pair.rowid
    AND (rival.dataset = pair.dataset OR rival.identifier = pair.identifier)
    AND rival.differences <= pair.differences
)
"""
_RESEMBLED_NAMED = 3

_encode = msgspec.msgpack.encode
_evidence = msgspec.msgpack.Decoder(Evidence).decode
_signs = msgspec.msgpack.Decoder(Signs).decode
_arc = msgspec.msgpack.Decoder(KnownArc).decode


class Described(msgspec.Struct, frozen=True):
    """One dataset of a record."""

    evidence: Evidence
    # Its pickled description; or a crate, which brings its own `identifier`.
    content: bytes
    identifier: str | None = None


class Resolved(NamedTuple):
    found: Described
    # The identifier of its ARC. None if the ARC is in doubt, or no identifier is free.
    identifier: str | None
    # The stored ARC that it goes into.
    arc: KnownArc | None = None
    # For a new ARC, the identifiers of some that it resembles and that no other record has.
    resembles: tuple[str, ...] = ()
    # An earlier record had the same identifiers and content.
    is_copy: bool = False
    # The dataset was erased, so the server will refuse it.
    is_erased: bool = False


class Identities:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # An empty name gives a temporary file.
        self._db.executescript(_SCHEMA)
        self._in_doubt: set[str] = set()
        self.close = self._db.close

    def add(self, arcs: Iterable[KnownArc]) -> None:
        for arc in arcs:
            if arc.is_erased:
                self._db.execute("REPLACE INTO erased VALUES (?, ?)", _what_is_erased(arc))
                continue
            row = (arc.identifier, arc.source.url, arc.last_seen.timestamp(), _encode(arc))
            self._db.execute("INSERT OR IGNORE INTO arcs VALUES (?, ?, ?, ?, NULL, NULL)", row)

    def add_resembling(self, arcs: Iterable[KnownArc]) -> None:
        for arc in arcs:
            self.add([arc])
            if arc.is_erased:
                continue
            signs = arc_signs(arc.identifier, arc.evidence)
            update = "UPDATE arcs SET signs = ?, arc = ? WHERE identifier = ?"
            self._db.execute(update, (_encode(signs), _encode(arc), arc.identifier))
            rows = [(key, arc.identifier) for key in keys_to_look_up(signs)]
            self._db.executemany("REPLACE INTO arc_keys VALUES (?, ?)", rows)
            values = [key for key in signs.values if not is_address(key)]
            if arc.source.digest:
                rows = [(key, arc.identifier) for key in values]
                self._db.executemany("REPLACE INTO pulled_keys VALUES (?, ?)", rows)
            if not arc.is_left_behind:
                rows = [(key, f"{signs.title} {signs.description}") for key in values]
                rows.append((signs.texts, arc.identifier))
                self._db.executemany("REPLACE INTO stored_keys VALUES (?, ?)", rows)

    def arcs_from(self, url: str) -> list[KnownArc]:
        """The ARCs that came from the record at this URL, the last seen first."""
        query = "SELECT arc FROM arcs WHERE url = ? OR url BETWEEN ? AND ? ORDER BY seen DESC"
        return [_arc(arc) for (arc,) in self._db.execute(query, (url, f"{url}#", f"{url}#g"))]

    def was_erased(self, value: str, kind: str = "page") -> bool:
        return bool(self._first("SELECT 1 FROM erased WHERE kind = ? AND value = ?", kind, value))

    def keep(self, arc: KnownArc) -> None:
        """Reserves an ARC whose record is still listed, so that no other record can take it."""
        self.add([arc])
        self._take(arc.identifier, arc.evidence.dataset)
        self._settle(arc.evidence.dataset)

    def count(self, record: Evidence) -> Signs:
        """Notes a record's values, so that another record that has them is known to share them."""
        signs = record_signs(record)
        rows = [(key, record.dataset) for key in keys_to_look_up(signs)]
        self._db.executemany("INSERT OR IGNORE INTO record_keys VALUES (?, ?)", rows)
        return signs

    def identify(self, found: Described) -> str | None:
        """The ARC's identifier, if this record clearly made it. Else None, and the
        dataset waits."""
        new = found.evidence
        query = "SELECT arc FROM arcs WHERE url = ? ORDER BY seen DESC"
        for (blob,) in self._db.execute(query, (new.source.url,)).fetchall():
            arc = _arc(blob)
            if found.identifier == arc.identifier if found.identifier else _stays(new, arc):
                self._take(arc.identifier, new.dataset)
                self._settle(new.dataset)
                return arc.identifier
        row = (new.dataset, _encode(new), _encode(self.count(new)), found.content, found.identifier)
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?, ?)", row)
        if found.identifier:
            self._take(found.identifier, new.dataset)
        return None

    def unmatched(self) -> Iterator[list[Evidence]]:
        """The waiting records, as many at a time as one question takes."""
        query = "SELECT rowid, evidence FROM waiting WHERE rowid > ? ORDER BY rowid LIMIT ?"
        after = 0
        while rows := self._db.execute(query, (after, MOST_ASKED)).fetchall():
            after = rows[-1][0]
            yield [_evidence(evidence) for _, evidence in rows]

    def match(self, *, is_cut: bool) -> Iterator[None]:
        """Gives the waiting datasets the unclaimed ARCs that match them, the best matches first.

        It yields after each step, so that the caller can let other tasks run.
        """
        query = "SELECT dataset, evidence, signs FROM waiting WHERE identifier IS NULL"
        for dataset, evidence, signs in self._db.execute(query):
            self._pair(dataset, _evidence(evidence).source.url, _signs(signs))
            yield
        for dataset, identifier, is_sure in self._db.execute(_BEST_PAIRS_FIRST):
            taken = "SELECT 1 FROM arcs WHERE dataset = ? OR (identifier = ? AND dataset NOTNULL)"
            if self._first(taken, dataset, identifier):
                continue
            if is_sure or not is_cut:
                self._take(identifier, dataset)
            else:  # The ARC's own record may be in the missing part of the list.
                self._in_doubt.add(dataset)
            yield
        yield from self._match_remapped()

    def _match_remapped(self) -> Iterator[None]:
        """Matches the remaining datasets with the ARCs that an earlier mapping made of them."""
        query = """SELECT dataset, evidence, signs FROM waiting WHERE identifier IS NULL
            AND NOT EXISTS (SELECT 1 FROM arcs WHERE dataset = waiting.dataset)"""
        for dataset, evidence, signs in self._db.execute(query):
            record = _evidence(evidence)
            for identifier, blob, _ in self._free_arcs(keys_to_look_up(_signs(signs))):
                if (arc := _arc(blob)).may_be_earlier_reading_of(record):
                    row = (dataset, identifier, len({*record.traits} ^ {*arc.evidence.traits}))
                    self._db.execute("REPLACE INTO remapped VALUES (?, ?, ?)", row)
            yield
        for identifier, dataset in self._db.execute(_CLOSEST_TO_EACH_OTHER):
            self._take(identifier, dataset)
            yield

    def _pair(self, dataset: str, url: str, signs: Signs) -> None:
        record = self._unshared(signs)
        for identifier, blob, its_signs in self._free_arcs(record.keys):
            arc, stored = _arc(blob), self._unshared(_signs(its_signs))
            if match := same_dataset(record, stored):
                texts = (record.title, stored.title), (record.description, stored.description)
                agreement = sum(bool(one) and one == other for one, other in texts)
                is_sure = record.title == stored.title or arc.source.url in ("", url)
                rank = (match is not Match.IDENTIFIER, agreement, int(match), arc.source.url == url)
                row = (dataset, identifier, is_sure, *rank, arc.is_active)
                insert = "INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
                self._db.execute(insert, (*row, arc.last_seen.timestamp()))

    def resolved(self, *, only_new: bool = False) -> Iterator[Resolved]:
        """Yields each waiting dataset with its identifier.

        With `only_new`, a crate, or a dataset that resembles an unclaimed ARC, goes on waiting.
        """
        query = "SELECT rowid, * FROM waiting WHERE rowid > ? ORDER BY rowid LIMIT 1"
        number = 0
        while row := self._db.execute(query, (number,)).fetchone():
            number, dataset, evidence, signs, content, own = row
            found = Described(_evidence(evidence), content, own)
            taken = "SELECT identifier FROM arcs WHERE dataset = ?"
            identifier = own or self._first(taken, dataset)
            resembled = [] if identifier else self._free_arcs(keys_to_look_up(_signs(signs)))
            if only_new and (own or resembled):
                continue
            self._db.execute("DELETE FROM waiting WHERE rowid = ?", (number,))
            is_copy = not self._settle(dataset)
            if identifier:
                arc = self._first("SELECT arc FROM arcs WHERE identifier = ?", identifier)
                result = Resolved(found, identifier, arc and _arc(arc), is_copy=is_copy and not own)
            elif dataset in self._in_doubt:
                result = Resolved(found, None)
            else:
                named = tuple(name for name, *_ in resembled[:_RESEMBLED_NAMED])
                result = Resolved(found, self._new_name(found.evidence), None, named)
            is_erased = self.was_erased(result.identifier or "", "name")
            yield result._replace(is_erased=is_erased or self.was_erased(dataset, "dataset"))

    def _new_name(self, evidence: Evidence) -> str | None:
        def is_shared(key: str) -> bool:
            query = "SELECT 1 FROM record_keys WHERE key = ?1 AND dataset <> ?2"
            query += " UNION ALL SELECT 1 FROM arc_keys WHERE key = ?1 LIMIT 1"
            return bool(self._first(query, key, evidence.dataset))

        if self._first("SELECT 1 FROM erased WHERE kind = 'name'"):
            # An earlier release's erasure is known only by name, so only that name gets refused.
            for name in former_names(evidence, is_shared):
                if self.was_erased(name, "name"):
                    return name
        for name in names_for(evidence, is_shared):
            is_free = not self._first("SELECT 1 FROM arcs WHERE identifier = ?", name)
            if is_free and len(name) <= MAX_IDENTIFIER_LENGTH:
                self._take(name, evidence.dataset)
                return name
        return None

    def _unshared(self, signs: Signs) -> Signs:
        return signs.without({key for (key,) in self._with_keys(_SHARED, signs.keys)})

    def _free_arcs(self, keys: Iterable[str]) -> list[tuple[str, bytes, bytes]]:
        return self._with_keys(_FREE_ARCS, keys)

    def _with_keys(self, query: str, keys: Iterable[str]) -> list[Any]:
        return self._db.execute(query, (msgspec.json.encode(list(keys)).decode(),)).fetchall()

    def _settle(self, dataset: str) -> bool:
        """Notes that the dataset was handed out. Returns False if a copy of it already was."""
        insert = "INSERT OR IGNORE INTO settled VALUES (?)"
        return self._db.execute(insert, (dataset,)).rowcount == 1

    def _take(self, identifier: str, dataset: str) -> None:
        self._db.execute(
            "INSERT INTO arcs (identifier, dataset) VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET dataset = excluded.dataset WHERE dataset IS NULL",
            (identifier, dataset),
        )

    def _first(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]


def _what_is_erased(arc: KnownArc) -> tuple[str, str]:
    if arc.identifier:
        return "name", arc.identifier
    return ("dataset", arc.evidence.dataset) if arc.source.digest else ("page", arc.source.url)


def _stays(record: Evidence, arc: KnownArc) -> bool:
    """Whether a record at the ARC's own URL is sure to match it, and no other ARC better."""
    old = arc.evidence
    if arc.has_bytes_of(record):
        return True
    if old.source.digest is None or old.values != record.values:
        return False
    same_title = bool(record.title_key) and record.title_key == old.title_key
    is_named = bool(record.source.identifiers)
    return old.source.digest == record.source.digest or (same_title and is_named)
