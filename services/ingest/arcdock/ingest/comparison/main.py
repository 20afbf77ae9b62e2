"""Wires the comparison of the store with the list of repositories."""

from functools import partial

from arcdock.ingest.arcs.adapters.orphans import owners_of
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.comparison.adapters import GrpcListing
from arcdock.ingest.comparison.rpc import ComparisonRpc
from arcdock.ingest.comparison.use_cases import Comparing
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service


class ComparisonFeature:
    def __init__(self, service: Service[IngestSettings], arcs: ArcsFeature) -> None:
        listing = GrpcListing(service.channel(service.settings.gitsync_address))
        owners = partial(owners_of, arcs.store)
        comparing = Comparing(
            listing.pages, owners, arcs.index, arcs.outbox, service.rdis, service.clock
        )
        service.servicers.append(ComparisonRpc(comparing))
