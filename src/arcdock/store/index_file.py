"""A SQLite file that is worked on in a thread of its own. It can be rebuilt at any time."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from arcdock.kernel.errors import UnavailableError
from arcdock.store.mirror import BEING_BUILT
from arcdock.store.rewriting import Rewriter

type Connection = sqlite3.Connection


@contextmanager
def cpu_limit(db: Connection, seconds: float, refusal: Exception) -> Iterator[None]:
    """Interrupts the block's queries with the refusal once they have used that much CPU."""
    deadline = time.thread_time() + seconds
    db.set_progress_handler(lambda: time.thread_time() > deadline, 100)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise refusal from None
        raise
    finally:
        db.set_progress_handler(None, 0)


class IndexFile:
    """The search index's file. It has no write-ahead log, where deleted text would linger."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.rewriter = Rewriter(path)
        self._thread = ThreadPoolExecutor(1, path.stem)
        self._db: Connection | None = None

    async def run[R](self, work: Callable[..., R], *arguments: object) -> R:
        """Calls `work` with the connection and the arguments, as one transaction."""

        def transaction() -> R:
            with self._connection() as db:
                return work(db, *arguments)

        return await self._in_thread(transaction)

    async def recreate(self, schema: str) -> None:
        def create() -> None:
            self._discard()
            self._connection().executescript(f"BEGIN; {schema} COMMIT;")

        await self._in_thread(create)

    async def rewrite(self) -> None:
        """Leaves no byte of what has been deleted."""

        def rewrite() -> None:
            db, self._db = self._connection(), None
            self.rewriter.rewrite(db)

        await self._in_thread(rewrite)

    def close(self) -> None:
        self._thread.submit(self._disconnect)
        self._thread.shutdown()

    async def _in_thread[R](self, work: Callable[[], R]) -> R:
        def guarded() -> R:
            try:
                return work()
            except (sqlite3.OperationalError, OSError) as error:
                self._disconnect()
                raise UnavailableError("The search index cannot be written.") from error
            except sqlite3.DatabaseError as error:  # The file is damaged.
                self._discard()
                raise UnavailableError(BEING_BUILT) from error

        return await asyncio.get_running_loop().run_in_executor(self._thread, guarded)

    def _connection(self) -> Connection:
        if self._db is None:
            self._db = sqlite3.connect(self._path)
            self._db.executescript("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000;")
        return self._db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _discard(self) -> None:
        self._disconnect()
        for suffix in ("", "-journal", "-copy"):
            self._beside(suffix).unlink(missing_ok=True)

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(self._path.name + suffix)
