"""Wires search into the ingest service."""

from pathlib import Path

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.use_cases.reading import Reading
from arcdock.ingest.search.adapters.backlog import MirroredBacklog
from arcdock.ingest.search.adapters.sandboxed import SandboxedReader
from arcdock.ingest.search.adapters.sqlite.queries import SqliteSearchIndex
from arcdock.ingest.search.adapters.sqlite.tables import SqliteIndexWriter
from arcdock.ingest.search.use_cases.indexing import Indexing
from arcdock.ingest.search.use_cases.searching import Searching
from arcdock.kernel.rdis import KnownRdis
from arcdock.store.documents import Documents
from arcdock.store.index_file import IndexFile


class Search:
    def __init__(
        self, store: Documents[Arc], reading: Reading, rdis: KnownRdis, work_dir: Path
    ) -> None:
        backlog = MirroredBacklog(store)
        self._file = IndexFile(work_dir / "search.sqlite")
        self._reader = SandboxedReader()
        self.index = SqliteSearchIndex(self._file)
        self.indexing = Indexing(store, backlog, self._reader, SqliteIndexWriter(self._file))
        self.searching = Searching(reading, self.indexing, backlog, self.index, rdis)

    def close(self) -> None:
        self._reader.close()
        self._file.close()
