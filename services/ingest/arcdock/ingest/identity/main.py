"""Wires the recognition of datasets, which asks both the ARCs' index and the search index."""

from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.identity.adapters import MirroredSourceIndex, with_source_tables
from arcdock.ingest.identity.rpc import IdentityRpc
from arcdock.ingest.identity.use_cases import Recognising
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service


class IdentityFeature:
    TABLES = (with_source_tables,)

    def __init__(
        self, service: Service[IngestSettings], arcs: ArcsFeature, search: SearchFeature
    ) -> None:
        sources = MirroredSourceIndex(arcs.store)
        self.recognising = Recognising(
            arcs.store, sources, search.evidence, search.require_current, service.rdis
        )
        arcs.ingestion.erased = self.recognising
        service.servicers.append(IdentityRpc(self.recognising, service.uploads))
