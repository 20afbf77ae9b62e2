"""Wires what ingest knows of syncs: those that are owed, and how they ended."""

from functools import partial

from arcdock.ingest.arcs.adapters.orphans import orphans_among
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.restores.main import RestoresFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.syncs.adapters import MirroredFaultIndex, with_fault_tables
from arcdock.ingest.syncs.rpc import FaultsRpc, OrphansRpc, SyncsRpc
from arcdock.ingest.syncs.use_cases.faults import Faults
from arcdock.ingest.syncs.use_cases.syncs import Syncs
from arcdock.wiring.service import Service


class SyncsFeature:
    TABLES = (with_fault_tables,)

    def __init__(
        self, service: Service[IngestSettings], arcs: ArcsFeature, restores: RestoresFeature
    ) -> None:
        self.syncs = Syncs(
            arcs.store,
            arcs.reading,
            arcs.outbox,
            service.clock,
            lambda: restores.guarding.owes_audit,
        )
        faults = Faults(
            MirroredFaultIndex(arcs.store),
            self.syncs.explained,
            arcs.index.open_erasures,
            restores.auditing.lost_arcs,
            service.clock,
        )
        service.servicers += [
            SyncsRpc(self.syncs),
            FaultsRpc(faults),
            OrphansRpc(partial(orphans_among, arcs.store)),
        ]
