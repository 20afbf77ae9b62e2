"""Wires the recognition of datasets, which asks both the ARCs' index and the search index."""

from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.identity.adapters import MirroredSourceIndex, with_source_tables
from arcdock.ingest.identity.rpc import IdentityRpc
from arcdock.ingest.identity.use_cases.lost_names import FindingWithLost
from arcdock.ingest.identity.use_cases.recognising import Recognising
from arcdock.ingest.restores.main import RestoresFeature
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service


class IdentityFeature:
    TABLES = (with_source_tables,)

    def __init__(
        self,
        service: Service[IngestSettings],
        arcs: ArcsFeature,
        restores: RestoresFeature,
        search: SearchFeature,
    ) -> None:
        sources = MirroredSourceIndex(arcs.store)
        self.recognising = Recognising(
            arcs.store, sources, search.evidence, search.require_current, service.rdis
        )
        arcs.ingestion.erased = self.recognising
        finding = FindingWithLost(self.recognising, restores.auditing.lost_among, service.clock)
        service.servicers.append(IdentityRpc(finding, service.uploads))
