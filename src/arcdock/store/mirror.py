"""The index: a replica's own SQLite mirror of a CouchDB database, without attachments.

It answers queries, but is never the truth: it can be deleted at any time, and is rebuilt from the
changes feed.
"""

import asyncio
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec

from arcdock.kernel.errors import UnavailableError
from arcdock.store.revisions import Attachment, Position, Revision, generation
from arcdock.store.rewriting import Rewriter

BEING_BUILT = "The index is being built. Try again shortly."
_TRIM_SECONDS = 5
_LOGGING = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
_USUAL = f"PRAGMA synchronous = FULL; PRAGMA cache_size = -2000; {_LOGGING}"
# Settings for the first filling. With a write-ahead log, it would write twenty times the file's
# size.
_UNLOGGED = "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;"
_DOCUMENT = "id, rev, attachment, format, data"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    key: tuple[str, ...]
    values: tuple[str, ...]
    # Each is what follows "CREATE INDEX name ON table".
    indexes: tuple[str, ...] = ()
    # The rows that documents give for one key are added up, so that counting needs no scan. The
    # first value must be 1: it counts those rows.
    summed: bool = False

    @cached_property
    def insertion(self) -> str:
        into = f"INTO {self.name} VALUES ({', '.join('?' * len(self.key + self.values))})"
        added = ", ".join(f"{name} = {name} + excluded.{name}" for name in self.values)
        if self.summed:
            return f"INSERT {into} ON CONFLICT DO UPDATE SET {added}"
        return f"REPLACE {into}"

    @cached_property
    def deletion(self) -> str:
        unused = f" AND {self.values[0]} = 0" if self.summed else ""
        return f"DELETE FROM {self.name} WHERE {' = ? AND '.join(self.key)} = ?{unused}"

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


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def to_seconds(time: datetime) -> int:
    """Rounded up."""
    return -(-to_micros(time) // 1_000_000)


def from_micros(micros: int | None) -> datetime | None:
    return None if micros is None else _EPOCH + micros * _MICROSECOND


def json_list(values: Iterable[object]) -> str:
    """The value for `json_each(?)`, through which one parameter holds a list of any length."""
    return msgspec.json.encode(list(values)).decode()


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
        self,
        path: Path | None,
        tables: Sequence[Table],
        rows_of: Callable[[Revision], Iterable[Row]],
    ) -> None:
        """With no path, the index stays empty."""
        self._path = path
        self._tables = tables
        self._rows_of = rows_of
        self._schema = (
            "CREATE TABLE documents (id PRIMARY KEY, rev, attachment, format, data);"
            "CREATE TABLE progress (schema, positions);" + "".join(table.schema for table in tables)
        )
        # This replica's own writes, until the feed brings them.
        self._recent: dict[str, Revision] = {}
        self._trim_at = 0.0
        self._rewriter = Rewriter(path) if path else None
        # Whether the index has caught up once since this process began and since it was emptied.
        self.has_caught_up = False
        self._is_in_thread = self._is_closed = False
        self.is_being_filled = False
        self._db: sqlite3.Connection | None = None
        try:
            self._db = self._connect()
            [(schema,)] = self._db.execute("SELECT schema FROM progress").fetchall()
            self._db.execute("PRAGMA synchronous = NORMAL")
        except (sqlite3.DatabaseError, ValueError) as error:
            if "locked" in str(error):
                raise SystemExit("ARCDOCK_WORK_DIR: another replica is using it") from None
            schema = None
        if schema != self._schema:
            self.reset()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path or ":memory:", timeout=2, check_same_thread=False)
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.execute("PRAGMA secure_delete = ON")  # An erased text must not stay in free pages.
        return db

    @property
    def is_built(self) -> bool:
        return self.has_caught_up and self._db is not None

    def close(self) -> None:
        """For good. A task that outlasts this must not take the file for lost and empty it."""
        self._is_closed = True
        self._disconnect()

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db, self.is_being_filled = None, False

    def reset(self) -> None:
        """Empties the index.

        On a full disk its file is made later, since uploads do not need it.
        """
        self._disconnect()
        self._recent.clear()
        with suppress(UnavailableError), self._opened():
            pass

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        if self._is_in_thread or self._is_closed:
            raise UnavailableError(BEING_BUILT)
        try:
            self._db = self._db or self._created()
            yield self._db
        except (sqlite3.OperationalError, OSError) as error:
            raise UnavailableError("The index cannot be written.") from error
        except sqlite3.DatabaseError as error:  # The file is damaged.
            self._disconnect()
            raise UnavailableError(BEING_BUILT) from error

    def _created(self) -> sqlite3.Connection:
        self.has_caught_up = False
        for suffix in ("", "-wal") if self._path else ():
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        db = self._connect()
        try:
            db.executescript(_LOGGING)
            db.executescript(self._schema)
            with db:
                db.execute("INSERT INTO progress VALUES (?, '{}')", (self._schema,))
        except sqlite3.Error:
            db.close()
            raise
        return db

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._opened() as db:
            is_within = db.in_transaction
            rows = db.execute(sql, values).fetchall()
            if db.in_transaction and not is_within:
                db.commit()
            return rows

    def trim_log(self) -> None:
        """Empties SQLite's write-ahead log, which keeps earlier versions of pages, erased
        text too."""
        if monotonic() >= self._trim_at:
            self._trim_at = monotonic() + _TRIM_SECONDS
            self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def begin_filling(self) -> None:
        """Turns the log off for speed. If the process dies before `end_filling`, the file is
        dropped.
        """
        with self._opened() as db:
            db.executescript(f"UPDATE progress SET schema = NULL; {_UNLOGGED}")
        self.is_being_filled = True

    async def end_filling(self) -> None:
        if self._db is None or not self.is_being_filled:
            return
        db, self._db, self._is_in_thread = self._db, None, True
        try:
            # Going back to the log flushes the whole file, for which uploads must not wait.
            await asyncio.to_thread(db.executescript, _USUAL)
            with db:
                db.execute("UPDATE progress SET schema = ?", (self._schema,))
            self._db = db
        except sqlite3.Error as error:
            db.close()
            raise UnavailableError("The index cannot be written.") from error
        finally:
            self._is_in_thread = self.is_being_filled = False

    def count(self) -> int:
        """About how many documents there are. It includes some that have been deleted."""
        [(count,)] = self.query("SELECT coalesce(max(rowid), 0) FROM documents")
        return int(count)

    async def rewrite(self) -> None:
        """Leaves no byte of what has been deleted. A large file answers no query meanwhile."""
        if self._rewriter is None or self._db is None:
            return
        self._rewriter.require_due()
        db, self._db, self._is_in_thread = self._db, None, True
        try:
            if self._rewriter.is_small:
                self._rewriter.rewrite(db)
            else:  # Uploads need no index, and must not wait for it.
                await asyncio.to_thread(self._rewriter.rewrite, db)
        except (sqlite3.Error, OSError) as error:
            raise UnavailableError("The index cannot be rewritten. Is its disk full?") from error
        finally:
            self._is_in_thread = False
            with suppress(sqlite3.Error):  # Without a connection, the index is built anew.
                db = self._connect()
                db.executescript(_LOGGING)
                self._db = db

    def positions(self) -> dict[str, Position]:
        """How far the feed of each copy of the database has been followed."""
        [(stored,)] = self.query("SELECT positions FROM progress")
        return msgspec.json.decode(stored, type=dict[str, Position])

    def get(self, id: str) -> Revision | None:
        """The newest revision that this replica has heard of, as a guess."""
        try:
            return self._recent.get(id) or (self.stored(id) if self._db else None)
        except UnavailableError:
            return None

    def recent(self, id: str) -> Revision | None:
        """This replica's own write, until the feed has brought it."""
        return self._recent.get(id)

    def stored(self, id: str) -> Revision | None:
        rows = self.query(f"SELECT {_DOCUMENT} FROM documents WHERE id = ?", (id,))
        return _revision_in(*rows[0]) if rows else None

    def remember(self, revision: Revision) -> None:
        if self._path:
            self._recent[revision.id] = revision

    @property
    def has_recent(self) -> bool:
        return bool(self._recent)

    def forget_recent(self) -> None:
        self._recent.clear()

    def apply(
        self,
        revisions: Mapping[str, Revision | None],
        since: Mapping[str, Position],
        positions: Mapping[str, Position],
    ) -> None:
        """Stores what the feed brought after `since`. None stands for a document that is gone."""
        if self._db is None or self.positions() != since:  # The index was dropped meanwhile.
            raise UnavailableError(BEING_BUILT)
        with self._opened() as db, db:
            self._replace_rows(db, revisions)
            _replace_documents(db, revisions)
            db.execute("UPDATE progress SET positions = ?", (msgspec.json.encode(positions),))
        for id, revision in revisions.items():
            own = self._recent.get(id)
            if own and generation(own.rev) <= generation(revision.rev if revision else None):
                del self._recent[id]

    def _replace_rows(
        self, db: sqlite3.Connection, revisions: Mapping[str, Revision | None]
    ) -> None:
        """Writes only the rows that differ from those of the stored revisions."""
        sql = f"SELECT {_DOCUMENT} FROM documents WHERE id IN ({', '.join('?' * len(revisions))})"
        stored = {row[0]: _revision_in(*row) for row in db.execute(sql, list(revisions))}
        sums: Counter[Row] = Counter()
        deleted: defaultdict[Table, list[tuple[Any, ...]]] = defaultdict(list)
        inserted: defaultdict[Table, list[tuple[Any, ...]]] = defaultdict(list)
        for id, revision in revisions.items():
            added = set(self._rows_of(revision)) if revision else set()
            if id in stored:
                before = set(self._rows_of(stored[id]))
                added, dropped = added - before, before - added
                replaced = {(table, row[: len(table.key)]) for table, row in added}
                for table, row in dropped:
                    if table.summed:
                        sums[table, row] -= 1
                    elif (table, key := row[: len(table.key)]) not in replaced:
                        deleted[table].append(key)
            for table, row in added:
                if table.summed:
                    sums[table, row] += 1
                else:
                    inserted[table].append(row)
        for table, keys in deleted.items():
            db.executemany(table.deletion, keys)
        for table, rows in inserted.items():
            db.executemany(table.insertion, rows)
        _add(db, sums)


def _revision_in(id: str, rev: str, attachment: str | None, format: int, data: bytes) -> Revision:
    stubs = {attachment: Attachment(stub=True)} if attachment else {}
    return Revision(id, rev, False, stubs, format, msgspec.Raw(data))


def _replace_documents(db: sqlite3.Connection, revisions: Mapping[str, Revision | None]) -> None:
    gone = [(id,) for id, revision in revisions.items() if revision is None]
    db.executemany("DELETE FROM documents WHERE id = ?", gone)
    db.executemany(
        "INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5)"
        " ON CONFLICT DO UPDATE SET rev = ?2, attachment = ?3, format = ?4, data = ?5",
        (
            (id, one.rev, next(iter(one.attachments), None), one.format, bytes(one.data))
            for id, one in revisions.items()
            if one
        ),
    )


def _add(db: sqlite3.Connection, sums: Counter[Row]) -> None:
    totals: dict[Row, list[int]] = {}
    for (table, row), times in sums.items():
        key, values = row[: len(table.key)], row[len(table.key) :]
        so_far = totals.get((table, key)) or [0] * len(values)
        totals[table, key] = [a + times * b for a, b in zip(so_far, values, strict=True)]
    for (table, key), total in totals.items():
        db.execute(table.insertion, (*key, *total))
        db.execute(table.deletion, key)
