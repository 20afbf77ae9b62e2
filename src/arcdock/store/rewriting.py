"""Rewrites an index file, which alone clears deleted text from it: even with `secure_delete`,
SQLite leaves copies where it has moved rows between pages."""

import math
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path
from time import monotonic

from arcdock.kernel.errors import UnavailableError

# A larger file is rewritten only after a pause, for all erasures since the last time. An erasure
# may meet one pause for the indexes and one for the search index, and has 15 minutes in all.
_SMALL_BYTES = 32 << 20
_PAUSE_SECONDS = 300


class Rewriter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._rewritten_at = -math.inf
        self._due_at = datetime.now(UTC)

    @property
    def is_small(self) -> bool:
        return not self._path.exists() or self._path.stat().st_size <= _SMALL_BYTES

    @property
    def is_due(self) -> bool:
        return self.is_small or monotonic() >= self._rewritten_at + _PAUSE_SECONDS

    def require_due(self) -> None:
        if not self.is_due:
            raise UnavailableError(
                "A large index is rewritten for several erasures at once, "
                f"next on {self._due_at:%Y-%m-%d at %H:%M} UTC."
            )

    def rewrite(self, db: sqlite3.Connection) -> None:
        """Blocks. The connection is closed afterwards, also after a failure."""
        copy = self._path.with_name(f"{self._path.name}-copy")
        try:
            copy.unlink(missing_ok=True)
            db.execute("VACUUM INTO ?", (str(copy),))
            db.close()  # This also deletes the write-ahead log.
            copy.replace(self._path)
        finally:
            db.close()
            copy.unlink(missing_ok=True)
        self._rewritten_at = monotonic()
        self._due_at = datetime.now(UTC) + timedelta(seconds=_PAUSE_SECONDS)
