"""Wires reverts, and the removal of erased ARCs from reports, catalogs and events."""

import grpc

from arcdock.harvest.catalog.main import CatalogFeature
from arcdock.harvest.harvests.adapters import couch_harvests
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.history.adapters.grpc_history import GrpcHistory
from arcdock.harvest.history.adapters.nats_events import NatsEventEraser
from arcdock.harvest.history.rpc import RevertRpc
from arcdock.harvest.history.use_cases.forgetting import Forgetting
from arcdock.harvest.history.use_cases.reverting import Reverting
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import HarvestSettings
from arcdock.wiring.service import Service

_ERASURE_SECONDS = 3


class HistoryFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
        catalog: CatalogFeature,
    ) -> None:
        history, clock = GrpcHistory(ingest), service.clock
        reverting = Reverting(
            harvests.store,
            harvests.index,
            harvests.reports,
            harvests.ending,
            history,
            catalog.renew,
            harvests.actions,
            clock,
        )
        jobs.every(service.settings.upkeep_seconds, "reverts", reverting.resume)
        service.servicers.append(RevertRpc(reverting))
        reports = couch_harvests.CouchReportEraser(
            harvests.store, harvests.rejected, harvests.pages
        )
        events = NatsEventEraser(service.broker)
        forgetting = Forgetting(history, harvests.index, reports, events, catalog.renew, clock)
        service.every(_ERASURE_SECONDS, forgetting.run)
