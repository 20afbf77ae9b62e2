"""Wires search, and the lines of catalogs, which come from its index."""

from pathlib import Path

from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.search.adapters.backlog import MirroredBacklog, with_backlog_table
from arcdock.ingest.search.adapters.catalog_state import MirroredCatalogIndex, with_catalog_table
from arcdock.ingest.search.adapters.sandboxed import SandboxedReader
from arcdock.ingest.search.adapters.sqlite.evidence import SqliteEvidenceIndex
from arcdock.ingest.search.adapters.sqlite.outputs import SqliteOutputs
from arcdock.ingest.search.adapters.sqlite.queries import SqliteSearchIndex
from arcdock.ingest.search.adapters.sqlite.tables import SqliteIndexWriter
from arcdock.ingest.search.rpc import CatalogLinesRpc, SearchRpc
from arcdock.ingest.search.use_cases.catalog import CatalogReading
from arcdock.ingest.search.use_cases.indexing import TICK_SECONDS, Indexing
from arcdock.ingest.search.use_cases.outputs import OutputReading
from arcdock.ingest.search.use_cases.searching import Searching
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.syncs.main import SyncsFeature
from arcdock.kernel.rdis import KnownRdis
from arcdock.store.documents import Documents
from arcdock.store.index_file import IndexFile
from arcdock.wiring.service import Service


class SearchFeature:
    TABLES = (with_backlog_table, with_catalog_table)

    def __init__(
        self, service: Service[IngestSettings], arcs: ArcsFeature, syncs: SyncsFeature
    ) -> None:
        search = service.closing(
            Search(arcs.store, arcs.reading, service.rdis, service.settings.work_dir)
        )
        self.purge, self.reader = search.indexing.purge, search.reader
        self.evidence, self.require_current = search.evidence, search.searching.require_current
        catalogs = MirroredCatalogIndex(arcs.store)
        self.lines = CatalogReading(catalogs, search.indexing, search.index)
        self.outputs = OutputReading(search.outputs, search.indexing, catalogs)
        service.servicers += [
            SearchRpc(arcs.reading, search.searching, syncs.syncs),
            CatalogLinesRpc(self.lines),
        ]
        service.every(TICK_SECONDS, search.indexing.tend)


class Search:
    def __init__(
        self, store: Documents[Arc], reading: ArcReading, rdis: KnownRdis, work_dir: Path
    ) -> None:
        backlog = MirroredBacklog(store)
        self._file = IndexFile(work_dir / "search.sqlite")
        self.reader = SandboxedReader()
        self.index = SqliteSearchIndex(self._file)
        self.outputs = SqliteOutputs(self._file)
        self.evidence = SqliteEvidenceIndex(self._file)
        self.indexing = Indexing(store, backlog, self.reader, SqliteIndexWriter(self._file))
        self.searching = Searching(reading, self.indexing, backlog, self.index, rdis)

    def close(self) -> None:
        self.reader.close()
        self._file.close()
