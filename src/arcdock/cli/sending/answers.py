"""A language model's answers, kept in the user's cache from one pull to the next."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from arcdock.kernel.errors import UnavailableError
from arcdock.sources.fallbacks.llm.ports import Kept


class CachedAnswers:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def get(self, key: str) -> Kept | None:
        rows = self._run("SELECT kept FROM answers WHERE key = ?", key)
        return msgspec.json.decode(rows[0][0], type=Kept) if rows else None

    async def put(self, key: str, kept: Kept) -> None:
        self._run("REPLACE INTO answers VALUES (?, ?)", key, msgspec.json.encode(kept))

    def _run(self, statement: str, *values: object) -> list[tuple[bytes]]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60, autocommit=True)) as db:
                db.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, kept)")
                return db.execute(statement, values).fetchall()
        except (OSError, sqlite3.Error) as error:
            raise UnavailableError(f"Answers cannot be kept in {self._path}: {error}") from None
