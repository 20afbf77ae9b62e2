"""The ingest service: its features, each after those that it builds on."""

from arcdock.ingest.access.main import AccessFeature
from arcdock.ingest.arcs.adapters.announcer import NatsAnnouncer
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.backups.main import BackupsFeature
from arcdock.ingest.comparison.main import ComparisonFeature
from arcdock.ingest.corrections.main import CorrectionsFeature
from arcdock.ingest.history.main import HistoryFeature
from arcdock.ingest.identity.main import IdentityFeature
from arcdock.ingest.public.main import PublicFeature
from arcdock.ingest.restores.main import GuardFeature, RestoresFeature
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.syncs.main import SyncsFeature
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.web.files import WebRpc
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


async def _serve(settings: IngestSettings) -> None:
    service = Service("ingest", settings, settings.known_rdis(), Broker(settings))
    async with service.resources:
        storage = Storage(service, settings)
        indexing = (
            SearchFeature,
            HistoryFeature,
            SyncsFeature,
            PublicFeature,
            IdentityFeature,
            CorrectionsFeature,
        )
        tables = [added for feature in indexing for added in feature.TABLES]
        announcer = NatsAnnouncer(service.broker)
        guard = GuardFeature(service, storage, announcer)
        arcs = ArcsFeature(service, guard.open_arcs, announcer, tables)
        restores = RestoresFeature(service, guard, arcs)
        access = AccessFeature(service, storage, restores.revoked, restores.record)
        BackupsFeature(service, storage, arcs, access, restores)
        syncs = SyncsFeature(service, arcs, restores)
        ComparisonFeature(service, arcs)
        search = SearchFeature(service, arcs, syncs)
        PublicFeature(service, storage, arcs, restores, search)
        identity = IdentityFeature(service, arcs, restores, search)
        CorrectionsFeature(service, arcs, search)
        HistoryFeature(service, storage, arcs, access, restores, search, identity)
        service.servicers.append(WebRpc())
        await service.serve(access.revoking.fingerprints, access.certificates.note)


def main() -> None:
    serving.run("ingest", IngestSettings, _serve)


if __name__ == "__main__":
    main()
