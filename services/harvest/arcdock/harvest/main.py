"""Wires and runs the harvest service."""

from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial
from typing import Any

from arcdock.contracts.actions import Actions
from arcdock.harvest import gauges
from arcdock.harvest.attention.adapters.grpc_faults import GrpcFaults
from arcdock.harvest.attention.main import NOTE_DOCUMENTS, recipients_of
from arcdock.harvest.attention.rpc import AttentionRpc
from arcdock.harvest.attention.use_cases.finding import Finding
from arcdock.harvest.attention.use_cases.listing import Listing
from arcdock.harvest.attention.use_cases.notifying import Notifying
from arcdock.harvest.catalog.adapters.grpc_arcs import GrpcCatalogArcs
from arcdock.harvest.catalog.main import PUBLICATION_DOCUMENTS, target_of
from arcdock.harvest.catalog.rpc import CatalogRpc
from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.catalog.use_cases.publishing import Publishing
from arcdock.harvest.harvests.adapters import couch_harvests
from arcdock.harvest.harvests.adapters.grpc_arcs import GrpcArcs
from arcdock.harvest.harvests.adapters.nats_announcer import NatsAnnouncer
from arcdock.harvest.harvests.rpc import HarvestRpc
from arcdock.harvest.harvests.use_cases.absences import Absences
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.opening import Opening
from arcdock.harvest.harvests.use_cases.reading import Reading
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.harvest.harvests.use_cases.submitting import Submitting
from arcdock.harvest.harvests.use_cases.upkeep import Upkeep
from arcdock.harvest.health import HealthRpc
from arcdock.harvest.history.adapters.grpc_history import GrpcHistory
from arcdock.harvest.history.adapters.nats_events import NatsEventEraser
from arcdock.harvest.history.rpc import RevertRpc
from arcdock.harvest.history.use_cases.forgetting import Forgetting
from arcdock.harvest.history.use_cases.reverting import Reverting
from arcdock.harvest.jobs.use_cases import Job, Scheduler
from arcdock.harvest.pull.adapters.pulls import Pulls
from arcdock.harvest.pull.main import model_setup, scheduled_sites
from arcdock.harvest.pull.rpc import SourcesRpc
from arcdock.harvest.pull.use_cases.pulling import Pulling
from arcdock.harvest.pull.use_cases.timetable import Timetable
from arcdock.harvest.settings import HarvestSettings
from arcdock.kernel.clock import SystemClock
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.access import GrpcAccess
from arcdock.rpc.channels import is_serving, open_channel
from arcdock.rpc.uploads import Uploads
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents, Schema

_INDEX_SECONDS = 30
_ERASURE_SECONDS = 3


async def _serve(settings: HarvestSettings) -> None:
    rdis = settings.known_rdis()
    sources = list(scheduled_sites(settings, rdis))
    recipients = list(recipients_of(settings))
    async with AsyncExitStack() as resources:
        couch, broker, clock = Couch(settings), Broker(settings), SystemClock()
        resources.push_async_callback(couch.aclose)
        ingest, gitsync = [
            await resources.enter_async_context(open_channel(target, settings.internal_tls_dir))
            for target in (settings.ingest_address, settings.gitsync_address)
        ]
        background: list[Any] = [broker.run()]

        def documents[D](database: Database, schema: Schema[D]) -> Documents[D]:
            opened = Documents(database, schema, settings.work_dir)
            resources.callback(opened.close)
            background.append(serving.repeat(opened.refresh, every=_INDEX_SECONDS))
            return opened

        def unindexed[D](name: str, schema: Schema[D]) -> Documents[D]:
            opened = Documents(Database(couch, name), schema, None)
            resources.callback(opened.close)
            return opened

        database = Database(couch, "harvests")
        store = documents(database, couch_harvests.HARVEST_DOCUMENTS)
        index = couch_harvests.MirroredHarvestIndex(store)
        rejected = documents(Database(couch, "rejections"), couch_harvests.REJECTION_DOCUMENTS)
        rows = documents(Database(couch, "reports"), couch_harvests.PAGE_DOCUMENTS)
        rejections = couch_harvests.CouchRejections(rejected)
        pages = couch_harvests.CouchReportPages(rows)
        turns = unindexed("jobs", couch_harvests.TURN_DOCUMENTS)
        arcs = GrpcArcs(ingest)
        access = GrpcAccess(ingest)
        actions = Actions(access, clock)
        uploads = Uploads(settings.work_dir)

        absences = Absences(index, arcs, rejections)
        reports = Reports(arcs, rejections, pages, absences)
        ending = Ending(store, reports, absences, arcs, NatsAnnouncer(broker), actions, clock)
        opening = Opening(store, rdis, clock)
        submitting = Submitting(store, arcs, rejections, reports, ending, clock)
        reading = Reading(store, index, reports, absences, arcs, rdis)
        activity = Activity(arcs, rejections, clock)
        delete_after = timedelta(days=settings.delete_missing_days)
        upkeep = Upkeep(
            index,
            arcs,
            activity,
            ending,
            clock,
            idle_after=timedelta(hours=settings.harvest_idle_hours),
            delete_after=delete_after if settings.delete_missing else None,
        )
        period = timedelta(seconds=settings.upkeep_seconds)
        jobs = [Job("upkeep", lambda last: last + period, upkeep.run)]

        model = model_setup(settings, sources, partial(unindexed, "answers"))
        pulls = Pulls(ingest, settings.pull_hours, model)
        pulling = Pulling(pulls.start, index, opening, submitting, ending)
        timetable = Timetable(sources, pulling.run, turns, rdis, actions, clock)
        jobs += timetable.jobs.values()
        catalogs = Catalogs(GrpcCatalogArcs(ingest), settings.work_dir, rdis)
        publishing = None
        if target := target_of(settings):
            published = unindexed("publications", PUBLICATION_DOCUMENTS)
            publishing = Publishing(catalogs, index, published, target, clock)
            pause = timedelta(seconds=settings.catalog_seconds)
            jobs.append(Job("catalogs", lambda last: last + pause, publishing.run))

        async def renew_catalog(rdi: str) -> None:
            catalogs.forget(rdi)
            if publishing:
                await publishing.owe(rdi)

        history = GrpcHistory(ingest)
        reverting = Reverting(store, index, reports, ending, history, renew_catalog, actions, clock)
        jobs.append(Job("reverts", lambda last: last + period, reverting.resume))
        erasers = couch_harvests.CouchReportEraser(store, rejected, rows), NatsEventEraser(broker)
        forgetting = Forgetting(history, index, *erasers, renew_catalog, clock)
        background.append(serving.repeat(forgetting.run, every=_ERASURE_SECONDS))

        notes = unindexed("attention", NOTE_DOCUMENTS)
        finding = Finding(
            index,
            rejections,
            activity,
            GrpcFaults(ingest),
            timetable.on_schedule,
            clock,
            harvest_stalled_after=timedelta(minutes=settings.harvest_stalled_minutes),
            sync_stalled_after=timedelta(minutes=settings.sync_stalled_minutes),
        )
        listing = Listing(reading, finding, ending, notes, actions, clock)
        notifying = Notifying(listing, notes, recipients, clock)
        interval = timedelta(seconds=settings.notify_seconds)
        jobs.append(Job("notifications", lambda last: last + interval, notifying.run))
        rpc = HarvestRpc(opening, submitting, ending, reading, listing, uploads)
        background += map(Scheduler(turns, clock).keep_running, jobs)

        health = HealthRpc(
            for_uploads={
                "couchdb": database.is_up,
                "ingest": partial(is_serving, ingest, "couchdb"),
            },
            for_syncs={
                "nats": partial(is_serving, ingest, "nats"),
                "gitsync": partial(is_serving, gitsync),
                "git": partial(is_serving, gitsync, "git"),
            },
        )
        await serving.serve(
            "harvest",
            settings,
            [
                rpc,
                RevertRpc(reverting),
                health,
                CatalogRpc(catalogs),
                SourcesRpc(timetable),
                AttentionRpc(listing),
            ],
            revoked=access.revoked,
            probes={"couchdb": database.is_up, "nats": broker.is_up},
            background=background,
            measure=partial(gauges.measure, index, absences, listing),
        )


def main() -> None:
    serving.run("harvest", HarvestSettings, _serve)


if __name__ == "__main__":
    main()
