"""Wires the list of what needs attention. Apprise is loaded only if there is a recipient."""

import asyncio
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import grpc

from arcdock.harvest.attention import gauges
from arcdock.harvest.attention.adapters.grpc_corrections import GrpcCorrections
from arcdock.harvest.attention.adapters.grpc_faults import GrpcFaults
from arcdock.harvest.attention.model import certificates, wording
from arcdock.harvest.attention.model.item import Item, Noted, merged
from arcdock.harvest.attention.ports import Recipient
from arcdock.harvest.attention.rpc import AttentionRpc
from arcdock.harvest.attention.use_cases.finding import Finding
from arcdock.harvest.attention.use_cases.listing import Listing
from arcdock.harvest.attention.use_cases.notifying import Notifying
from arcdock.harvest.catalog.main import CatalogFeature
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.pull.main import PullFeature
from arcdock.harvest.settings import AttentionSettings, HarvestSettings
from arcdock.kernel.clock import Clock
from arcdock.rpc.access import GrpcAccess
from arcdock.settings.files import WatchedList
from arcdock.settings.shared import PREFIX
from arcdock.store.documents import Schema
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

NOTE_DOCUMENTS = Schema(Noted, lambda versions: (versions[0], merged(versions)))


class AttentionFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
        pull: PullFeature,
        catalog: CatalogFeature,
    ) -> None:
        settings, clock = service.settings, service.clock
        notes = storage.by_id("attention", NOTE_DOCUMENTS)
        self.finding = Finding(
            harvests.index,
            harvests.rejections,
            harvests.activity,
            GrpcFaults(ingest),
            pull.timetable.on_schedule,
            service.rdis,
            clock,
            harvest_stalled_after=timedelta(minutes=settings.harvest_stalled_minutes),
            sync_stalled_after=timedelta(minutes=settings.sync_stalled_minutes),
        )
        files = [file for file in (settings.watched_rdis, pull.sources.file) if file]
        self.finding.finders.append(partial(_invalid_settings, files))
        self.finding.finders.append(partial(_stalled_catalogs, catalog))
        self.finding.finders.append(GrpcCorrections(ingest).overtaken)
        self.finding.finders.append(partial(_expiring_certificates, GrpcAccess(ingest), clock))
        listing = Listing(
            harvests.reading, self.finding, harvests.ending, notes, harvests.actions, clock
        )
        notifying = Notifying(listing, notes, list(recipients_of(settings)), clock)
        jobs.every(settings.notify_seconds, "notifications", notifying.run)
        service.servicers.append(AttentionRpc(listing, service.rdis))
        service.measures.append(partial(gauges.measure, listing))


async def _invalid_settings(files: list[WatchedList[Any]], _: frozenset[str]) -> list[Item]:
    faults = [fault for file in files if (fault := file.fault())]
    return [wording.settings_invalid(faults)] if faults else []


async def _stalled_catalogs(catalog: CatalogFeature, rdis: frozenset[str]) -> list[Item]:
    found = zip(rdis, await asyncio.gather(*map(catalog.stalled, rdis)), strict=True)
    return [wording.catalog_stalled(rdi, stalled) for rdi, stalled in found if stalled]


async def _expiring_certificates(access: GrpcAccess, clock: Clock, _: frozenset[str]) -> list[Item]:
    return list(certificates.expiring(await access.expiring(), clock()))


def recipients_of(settings: AttentionSettings) -> Iterator[Recipient]:
    urls = dict.fromkeys(url.get_secret_value() for url in settings.notify)
    for number, url in enumerate(urls, 1):
        from arcdock.harvest.attention.adapters.apprise_recipient import recipients_at

        try:
            yield from recipients_at(url, number)
        except ValueError as error:
            raise SystemExit(f"Invalid settings:\n{PREFIX}NOTIFY: {error}") from None
