"""Wires and runs the ingest service."""

from contextlib import aclosing, closing
from functools import partial

from arcdock.ingest import gauges
from arcdock.ingest.adapters.couch_arcs import ARC_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.adapters.nats_announcer import NatsAnnouncer
from arcdock.ingest.attention.adapters import MirroredFaultIndex, with_fault_tables
from arcdock.ingest.attention.rpc import AttentionInternalRpc
from arcdock.ingest.attention.use_cases import Faults
from arcdock.ingest.catalog.adapters import MirroredCatalogIndex, with_catalog_table
from arcdock.ingest.catalog.rpc import CatalogInternalRpc
from arcdock.ingest.catalog.use_cases import CatalogReading
from arcdock.ingest.http import IngestHttp
from arcdock.ingest.rpc import IngestInternalRpc, IngestRpc
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.use_cases.harvested import HarvestedArcs
from arcdock.ingest.use_cases.ingestion import Ingestion
from arcdock.ingest.use_cases.outbox import Outbox
from arcdock.ingest.use_cases.reading import Reading
from arcdock.ingest.use_cases.syncs import Syncs
from arcdock.kernel.caller import KnownRdis
from arcdock.kernel.clock import SystemClock
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.uploads import Uploads
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents
from arcdock.v1 import catalog_pb2, http_pb2, ingest_pb2
from arcdock.web.files import WebHttp

_INDEX_SECONDS = 10
_BUSY_INDEX_SECONDS = 0.5


async def _serve(settings: IngestSettings) -> None:
    couch, broker, clock = Couch(settings), Broker(settings), SystemClock()
    database = Database(couch, "arcs")
    store = Documents(
        database, with_fault_tables(with_catalog_table(ARC_DOCUMENTS)), settings.work_dir
    )
    index = MirroredArcIndex(store)
    rdis = KnownRdis(frozenset(settings.rdis))
    uploads = Uploads(settings.work_dir)

    outbox = Outbox(store, index, NatsAnnouncer(broker), clock)
    ingestion = Ingestion(store, outbox, rdis, clock)
    reading = Reading(store, index, rdis)
    syncs = Syncs(store, reading, outbox, clock)
    rpc = IngestRpc(ingestion, reading, syncs, uploads)
    internal = IngestInternalRpc(ingestion, HarvestedArcs(index, outbox, clock), syncs)
    catalog = CatalogInternalRpc(CatalogReading(store, MirroredCatalogIndex(store)))
    faults = AttentionInternalRpc(Faults(MirroredFaultIndex(store), syncs.explained))

    typed = ingest_pb2.DESCRIPTOR.services_by_name
    async with aclosing(couch):
        with closing(store):
            await serving.serve(
                settings,
                {
                    typed["IngestService"]: rpc,
                    typed["IngestInternalService"]: internal,
                    http_pb2.DESCRIPTOR.services_by_name["IngestHttpService"]: IngestHttp(
                        rpc, uploads
                    ),
                    catalog_pb2.DESCRIPTOR.services_by_name["CatalogInternalService"]: catalog,
                    faults.DESCRIPTOR: faults,
                    WebHttp.DESCRIPTOR: WebHttp(),
                },
                probes={"couchdb": database.is_up, "nats": broker.is_up},
                measure=partial(gauges.measure, index, clock),
                background=[
                    broker.run(),
                    serving.repeat(store.refresh, every=_INDEX_SECONDS),
                    serving.repeat(store.refresh_if_busy, every=_BUSY_INDEX_SECONDS),
                    serving.repeat(outbox.sweep, every=settings.sweep_seconds),
                ],
            )


def main() -> None:
    serving.run("ingest", IngestSettings, _serve)


if __name__ == "__main__":
    main()
