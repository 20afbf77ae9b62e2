"""Wires corrections."""

from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.corrections.adapters import MirroredCorrectionIndex, with_corrected_table
from arcdock.ingest.corrections.rpc import CorrectionsRpc
from arcdock.ingest.corrections.use_cases import REVIEW_SECONDS, Correcting
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service


class CorrectionsFeature:
    TABLES = (with_corrected_table,)

    def __init__(
        self, service: Service[IngestSettings], arcs: ArcsFeature, search: SearchFeature
    ) -> None:
        correcting = Correcting(
            arcs.store,
            arcs.reading,
            MirroredCorrectionIndex(arcs.store),
            search.reader,
            arcs.outbox,
            service.rdis,
            service.clock,
        )
        service.servicers.append(CorrectionsRpc(correcting))
        service.every(REVIEW_SECONDS, correcting.review)
