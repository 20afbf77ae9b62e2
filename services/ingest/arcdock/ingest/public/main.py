"""Wires the public side: OAI-PMH, the landing pages, the RDIs' catalogs and the sitemap."""

from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.public.adapters.mirrored.datestamps import DATESTAMP_DOCUMENTS, LoggedDatestamps
from arcdock.ingest.public.adapters.mirrored.states import MirroredStates, with_shown_table
from arcdock.ingest.public.model.site import Site
from arcdock.ingest.public.rpc import PublicRpc
from arcdock.ingest.public.use_cases.browsing import Browsing
from arcdock.ingest.public.use_cases.catalogs import PublicCatalogs
from arcdock.ingest.public.use_cases.harvesting import Harvesting
from arcdock.ingest.public.use_cases.throttle import Throttle
from arcdock.ingest.restores.main import RestoresFeature
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.outputs import catalog
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


class PublicFeature:
    TABLES = (with_shown_table,)

    def __init__(
        self,
        service: Service[IngestSettings],
        storage: Storage,
        arcs: ArcsFeature,
        restores: RestoresFeature,
        search: SearchFeature,
    ) -> None:
        settings, rdis = service.settings, service.rdis
        site = Site(str(settings.public_url).rstrip("/"), settings.public_email)
        states, throttle = MirroredStates(arcs.store), Throttle(arcs.store.positions)
        datestamps = LoggedDatestamps(
            storage.indexed("datestamps", DATESTAMP_DOCUMENTS),
            states,
            f"{catalog.FORMAT} {site.url}",
            restores.guarding.restored_at,
            service.clock,
        )
        service.servicers.append(
            PublicRpc(
                site if settings.public_url else None,
                Browsing(rdis, states, search.outputs),
                Harvesting(site, rdis, datestamps, search.outputs),
                PublicCatalogs(rdis, search.lines, throttle),
                throttle,
            )
        )
