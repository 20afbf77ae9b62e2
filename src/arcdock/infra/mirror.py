"""A replica's own SQLite copy of a CouchDB database, without attachments, to answer queries.

It is never the truth: it can be deleted at any time, and is rebuilt from the changes feed.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from arcdock.infra.couchdb import Attachment, Revision
from arcdock.kernel.errors import UnavailableError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    key: tuple[str, ...]
    values: tuple[str, ...]
    # Each is what follows "CREATE INDEX name ON table".
    indexes: tuple[str, ...] = ()

    @property
    def schema(self) -> str:
        columns, key = ", ".join(self.key + self.values), ", ".join(self.key)
        return (
            f"CREATE TABLE {self.name} ({columns}, PRIMARY KEY ({key})) WITHOUT ROWID;"
            + "".join(
                f"CREATE INDEX {self.name}_{number} ON {self.name} {index};"
                for number, index in enumerate(self.indexes)
            )
        )


type Row = tuple[Table, tuple[Any, ...]]


class Position(msgspec.Struct, frozen=True):
    """How far the feed has been followed, and the last revision that it brought."""

    seq: str = "0"
    id: str | None = None
    rev: str | None = None


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int | None) -> datetime | None:
    return None if micros is None else _EPOCH + micros * _MICROSECOND


def where(**conditions: object) -> tuple[str, list[object]]:
    """Column = value, or column in a set, for each condition that is not None."""
    clauses, values = ["1"], list[object]()
    for column, wanted in conditions.items():
        if wanted is not None:
            choices = list(wanted) if isinstance(wanted, frozenset) else [wanted]
            clauses.append(f"{column} IN ({', '.join('?' * len(choices))})")
            values += choices
    return " AND ".join(clauses), values


class Mirror:
    def __init__(
        self, path: Path, tables: Sequence[Table], rows_of: Callable[[Revision], Iterable[Row]]
    ) -> None:
        self._path = path
        self._tables = tables
        self._rows_of = rows_of
        self._schema = (
            "CREATE TABLE documents (id PRIMARY KEY, rev, attachment, format, data);"
            "CREATE TABLE progress (schema, position);" + "".join(table.schema for table in tables)
        )
        # This replica's own writes, until the feed brings them.
        self._recent: dict[str, Revision] = {}
        self._open()
        try:
            schema, position = self._db.execute("SELECT * FROM progress").fetchone()
        except (sqlite3.DatabaseError, TypeError) as error:
            if "locked" in str(error):
                raise SystemExit("ARCDOCK_WORK_DIR: another replica is using it") from None
            schema = None
        if schema == self._schema:
            self.position = msgspec.json.decode(position, type=Position)
            self._db.execute("PRAGMA synchronous = NORMAL")
        else:
            self.reset()

    def _open(self) -> None:
        self._db = sqlite3.connect(self._path, timeout=2)
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")

    def close(self) -> None:
        self._db.close()

    def reset(self) -> None:
        self.close()
        for suffix in ("", "-wal"):
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
        self._open()
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        self._db.executescript(self._schema)
        self._recent.clear()
        self.position = Position()
        with self._db:
            row = (self._schema, msgspec.json.encode(self.position))
            self._db.execute("INSERT INTO progress VALUES (?, ?)", row)

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def get(self, id: str) -> Revision | None:
        """The newest revision that this replica has heard of."""
        return self._recent.get(id) or self._stored(id)

    def _stored(self, id: str) -> Revision | None:
        sql = "SELECT rev, attachment, format, data FROM documents WHERE id = ?"
        for rev, attachment, format, data in self.query(sql, (id,)):
            stubs = {attachment: Attachment(stub=True)} if attachment else {}
            return Revision(id, rev, False, stubs, format, msgspec.Raw(data))
        return None

    def remember(self, revision: Revision) -> None:
        self._recent[revision.id] = revision

    def forget_recent(self) -> None:
        self._recent.clear()

    def apply(self, revisions: Mapping[str, Revision | None], position: Position) -> None:
        """Stores what the feed brought. None stands for a document that is gone."""
        try:
            with self._db:
                for id, revision in revisions.items():
                    self._replace(id, revision)
                self._db.execute(
                    "UPDATE progress SET position = ?", (msgspec.json.encode(position),)
                )
        except sqlite3.OperationalError as error:
            raise UnavailableError("The index cannot be written.") from error
        self.position = position
        for id, revision in revisions.items():
            if generation(self._recent.get(id)) <= generation(revision):
                self._recent.pop(id, None)

    def _replace(self, id: str, revision: Revision | None) -> None:
        run = self._db.execute
        old = self._stored(id)
        before = set(self._rows_of(old)) if old else set()
        after = set(self._rows_of(revision)) if revision else set()
        kept = {(table, row[: len(table.key)]) for table, row in after}
        for table, row in before:
            if (table, key := row[: len(table.key)]) not in kept:
                run(f"DELETE FROM {table.name} WHERE {' = ? AND '.join(table.key)} = ?", key)
        for table, row in after - before:
            run(f"REPLACE INTO {table.name} VALUES (?{', ?' * (len(row) - 1)})", row)
        if revision is None:
            run("DELETE FROM documents WHERE id = ?", (id,))
            return
        attachment = next(iter(revision.attachments), None)
        run(
            "INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5)"
            " ON CONFLICT DO UPDATE SET rev = ?2, attachment = ?3, format = ?4, data = ?5",
            (id, revision.rev, attachment, revision.format, bytes(revision.data)),
        )


def generation(revision: Revision | None) -> int:
    return int(revision.rev.partition("-")[0]) if revision and revision.rev else 0
