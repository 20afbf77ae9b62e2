"""What stored crates call their datasets, kept in the user's cache so that each is read once."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from arcdock.sources.identity.known import Values


class CachedValues:
    """A cache that cannot be used only costs time."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, keys: Sequence[str]) -> dict[str, Values]:
        query = f"SELECT key, kept FROM crates WHERE key IN ({','.join('?' * len(keys))})"
        with suppress(OSError, sqlite3.Error, msgspec.DecodeError), self._opened() as db:
            rows = db.execute(query, keys)
            return {key: msgspec.json.decode(kept, type=Values) for key, kept in rows}
        return {}

    def put(self, found: Mapping[str, Values]) -> None:
        rows = [(key, msgspec.json.encode(values)) for key, values in found.items()]
        with suppress(OSError, sqlite3.Error), self._opened() as db:
            db.executemany("REPLACE INTO crates VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS crates (key TEXT PRIMARY KEY, kept)")
            yield db
