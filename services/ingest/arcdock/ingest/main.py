"""Wires and runs the ingest service."""

from contextlib import aclosing, closing
from functools import partial

from arcdock.ingest import gauges
from arcdock.ingest.access.main import Access
from arcdock.ingest.arcs.adapters import ARC_DOCUMENTS, ARCHIVE_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.arcs.rpc import IngestInternalRpc, IngestRpc
from arcdock.ingest.arcs.use_cases.harvested import HarvestedArcs
from arcdock.ingest.arcs.use_cases.ingestion import Ingestion
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import Reading
from arcdock.ingest.history.adapters.changes import (
    CHANGE_DOCUMENTS,
    LoggedChanges,
    with_state_table,
)
from arcdock.ingest.history.rpc import HistoryInternalRpc, HistoryRpc
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.ingest.history.use_cases.erasure import Erasing
from arcdock.ingest.history.use_cases.reverting import Undoing
from arcdock.ingest.history.use_cases.revisions import Revisions
from arcdock.ingest.search.adapters.backlog import with_backlog_table
from arcdock.ingest.search.adapters.catalog_state import MirroredCatalogIndex, with_catalog_table
from arcdock.ingest.search.main import Search
from arcdock.ingest.search.rpc import CatalogInternalRpc
from arcdock.ingest.search.use_cases.catalog import CatalogReading
from arcdock.ingest.search.use_cases.indexing import TICK_SECONDS
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.syncs.adapters.announcer import NatsAnnouncer
from arcdock.ingest.syncs.adapters.faults import MirroredFaultIndex, with_fault_tables
from arcdock.ingest.syncs.adapters.orphans import orphans_among
from arcdock.ingest.syncs.rpc import AttentionInternalRpc, OrphansInternalRpc
from arcdock.ingest.syncs.use_cases.faults import Faults
from arcdock.ingest.syncs.use_cases.syncs import Syncs
from arcdock.kernel.clock import SystemClock
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.uploads import Uploads
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from arcdock.web.files import WebRpc

_INDEX_SECONDS = 10
_BUSY_INDEX_SECONDS = 0.5
_ARCHIVE_SECONDS = 1


async def _serve(settings: IngestSettings) -> None:
    couch, broker, clock = Couch(settings), Broker(settings), SystemClock()
    database = Database(couch, "arcs")
    store = Documents(
        database,
        with_fault_tables(with_catalog_table(with_state_table(with_backlog_table(ARC_DOCUMENTS)))),
        settings.work_dir,
    )
    archived = Documents(Database(couch, "revisions"), ARCHIVE_DOCUMENTS, None)
    changes = Documents(Database(couch, "changes"), CHANGE_DOCUMENTS, settings.work_dir)
    index = MirroredArcIndex(store)
    rdis = settings.known_rdis()
    uploads = Uploads(settings.work_dir)
    access = Access(couch, settings.work_dir, clock)

    outbox = Outbox(store, index, NatsAnnouncer(broker), clock)
    ingestion = Ingestion(store, outbox, rdis, clock)
    reading = Reading(store, index, LoggedChanges(store, changes), rdis)
    syncs = Syncs(store, reading, outbox, clock)
    archive = Archive(store, archived, index, outbox, clock)
    revisions = Revisions(store, reading, archive)
    erasing = Erasing(reading, index, archive, outbox, (store, archived), access.actions, clock)
    history = HistoryRpc(reading, revisions, erasing, uploads)
    undoing = HistoryInternalRpc(Undoing(store, archive, outbox, clock), erasing)
    search = Search(store, reading, rdis, settings.work_dir)
    rpc = IngestRpc(ingestion, reading, revisions, syncs, uploads, search.searching)
    internal = IngestInternalRpc(ingestion, HarvestedArcs(index, outbox, clock), syncs)
    catalog = CatalogInternalRpc(
        CatalogReading(MirroredCatalogIndex(store), search.indexing, search.index)
    )
    faults = AttentionInternalRpc(Faults(MirroredFaultIndex(store), syncs.explained))

    orphans = OrphansInternalRpc(partial(orphans_among, store))
    async with aclosing(couch):
        with closing(store), closing(archived), closing(changes), closing(access), closing(search):
            await serving.serve(
                "ingest",
                settings,
                [rpc, internal, catalog, faults, history, undoing, access.rpc, orphans, WebRpc()],
                revoked=access.revoking.fingerprints,
                probes={"couchdb": database.is_up, "nats": broker.is_up},
                measure=partial(gauges.measure, index, clock),
                background=[
                    broker.run(),
                    serving.repeat(store.refresh, every=_INDEX_SECONDS),
                    serving.repeat(store.refresh_if_busy, every=_BUSY_INDEX_SECONDS),
                    serving.repeat(outbox.sweep, every=settings.sweep_seconds),
                    serving.repeat(search.indexing.tend, every=TICK_SECONDS),
                    serving.repeat(archive.run, every=_ARCHIVE_SECONDS),
                ],
            )


def main() -> None:
    serving.run("ingest", IngestSettings, _serve)


if __name__ == "__main__":
    main()
