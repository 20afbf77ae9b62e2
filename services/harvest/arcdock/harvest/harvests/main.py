"""Wires the running of harvests, and their reports."""

from datetime import timedelta
from functools import partial

import grpc

from arcdock.contracts.actions import Actions
from arcdock.harvest.harvests import gauges
from arcdock.harvest.harvests.adapters import couch_harvests
from arcdock.harvest.harvests.adapters.grpc_arcs import GrpcArcs
from arcdock.harvest.harvests.adapters.nats_announcer import NatsAnnouncer
from arcdock.harvest.harvests.rpc import HarvestRpc
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.opening import Opening
from arcdock.harvest.harvests.use_cases.reading import HarvestReading
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.harvest.harvests.use_cases.submitting import Submitting
from arcdock.harvest.harvests.use_cases.upkeep import Upkeep
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import HarvestSettings
from arcdock.rpc.access import GrpcAccess
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

_INDEX_SECONDS = 30


class HarvestsFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
    ) -> None:
        settings, rdis, clock = service.settings, service.rdis, service.clock
        self.store = store = storage.indexed("harvests", couch_harvests.HARVEST_DOCUMENTS)
        self.rejected = storage.indexed("rejections", couch_harvests.REJECTION_DOCUMENTS)
        self.pages = storage.indexed("reports", couch_harvests.PAGE_DOCUMENTS)
        for documents in (store, self.rejected, self.pages):
            service.every(_INDEX_SECONDS, documents.refresh)
        storage.probe("harvests")

        self.index = index = couch_harvests.MirroredHarvestIndex(store)
        self.rejections = rejections = couch_harvests.CouchRejections(self.rejected)
        self.actions = Actions(GrpcAccess(ingest), clock)
        arcs, announcer = GrpcArcs(ingest), NatsAnnouncer(service.broker)
        absences = Absences(index, arcs, rejections)
        pages = couch_harvests.CouchReportPages(self.pages)
        self.reports = reports = Reports(arcs, rejections, pages, absences)
        self.ending = Ending(store, reports, absences, arcs, announcer, self.actions, clock)
        self.opening = Opening(store, arcs, rdis, clock)
        self.submitting = Submitting(store, arcs, rejections, reports, self.ending, clock)
        self.reading = HarvestReading(store, index, reports, absences, arcs, rdis)
        self.activity = Activity(arcs, rejections, clock)
        delete_after = timedelta(days=settings.delete_missing_days)
        upkeep = Upkeep(
            index,
            arcs,
            self.activity,
            self.ending,
            clock,
            idle_after=timedelta(hours=settings.harvest_idle_hours),
            delete_after=delete_after if settings.delete_missing else None,
        )
        jobs.every(settings.upkeep_seconds, "upkeep", upkeep.run)
        service.servicers.append(
            HarvestRpc(self.opening, self.submitting, self.ending, self.reading, service.uploads)
        )
        service.measures.append(partial(gauges.measure, index, absences))
