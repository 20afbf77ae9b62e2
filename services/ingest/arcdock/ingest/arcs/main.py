"""Wires the storing and reading of ARCs."""

from collections.abc import Callable, Iterable
from functools import partial

from arcdock.ingest.arcs import gauges
from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS, MirroredArcIndex
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import Announcer
from arcdock.ingest.arcs.rpc import ArcsRpc, HarvestedRpc, IndexRpc
from arcdock.ingest.arcs.use_cases.harvested import HarvestedArcs
from arcdock.ingest.arcs.use_cases.ingestion import Ingestion
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.settings import IngestSettings
from arcdock.store.documents import Documents, Schema
from arcdock.wiring.service import Service

_INDEX_SECONDS = 10
_BUSY_INDEX_SECONDS = 0.5

type AddTables = Callable[[Schema[Arc]], Schema[Arc]]


class ArcsFeature:
    def __init__(
        self,
        service: Service[IngestSettings],
        open_arcs: Callable[[Schema[Arc]], Documents[Arc]],
        announcer: Announcer,
        tables: Iterable[AddTables],
    ) -> None:
        """`tables` add other features' tables to the ARCs' index."""
        schema, clock = ARC_DOCUMENTS, service.clock
        for add_tables in tables:
            schema = add_tables(schema)
        self.store = open_arcs(schema)
        self.index = MirroredArcIndex(self.store)
        self.outbox = Outbox(self.store, self.index, announcer, clock)
        self.reading = ArcReading(self.store, self.index, service.rdis)
        self.ingestion = ingestion = Ingestion(self.store, self.outbox, service.rdis, clock)
        service.servicers += [
            ArcsRpc(ingestion, self.reading, service.uploads),
            IndexRpc(self.store.percent_indexed),
            HarvestedRpc(ingestion, HarvestedArcs(self.index, self.outbox, clock)),
        ]
        service.measures.append(partial(gauges.measure, self.index, clock))
        service.every(_INDEX_SECONDS, self.store.refresh)
        service.every(_BUSY_INDEX_SECONDS, self.store.refresh_if_busy)
        service.every(service.settings.sweep_seconds, self.outbox.sweep)
