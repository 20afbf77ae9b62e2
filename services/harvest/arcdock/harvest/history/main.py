"""Wires reverts, and the removal of erased ARCs from reports, catalogs and events."""

from functools import partial

import grpc

from arcdock.contracts.purging import TICK_SECONDS, Purging
from arcdock.harvest.catalog.main import CatalogFeature
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.history.adapters.couch_reports import CouchReportEraser
from arcdock.harvest.history.adapters.grpc_history import GrpcHistory
from arcdock.harvest.history.adapters.nats_events import NatsEventEraser
from arcdock.harvest.history.rpc import RevertRpc
from arcdock.harvest.history.use_cases.forgetting import Forgetting
from arcdock.harvest.history.use_cases.guarding import ReportGuard
from arcdock.harvest.history.use_cases.reverting import HarvestReverting
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import HarvestSettings
from arcdock.store.couchdb import Database, server_of
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


class HistoryFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
        catalog: CatalogFeature,
    ) -> None:
        history, clock = GrpcHistory(ingest), service.clock
        reverting = HarvestReverting(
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
        reports = CouchReportEraser(harvests.store, harvests.rejected, harvests.pages)
        events = NatsEventEraser(service.broker)
        forgetting = Forgetting(harvests.index, reports, events, catalog.renew, catalog.is_owed)
        steps = forgetting.steps((harvests.store, harvests.rejected, harvests.pages))
        replica = service.settings.replica_name("harvest")
        service.every(TICK_SECONDS, Purging(replica, history, steps).tend)
        server = partial(server_of, Database(storage.couch, "harvests"))
        guard = ReportGuard(server, partial(history.owed, replica, exact=True), reports)
        harvests.reading.require_forgotten = guard.require_forgotten
