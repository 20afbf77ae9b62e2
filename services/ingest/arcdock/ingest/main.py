"""The ingest service: its features, each after those that it builds on."""

from arcdock.ingest.access.main import AccessFeature
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.history.main import HistoryFeature
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.ingest.syncs.adapters.announcer import NatsAnnouncer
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
        tables = [*SearchFeature.TABLES, *HistoryFeature.TABLES, *SyncsFeature.TABLES]
        access = AccessFeature(service, storage)
        arcs = ArcsFeature(service, storage, NatsAnnouncer(service.broker), tables)
        syncs = SyncsFeature(service, arcs)
        HistoryFeature(service, storage, arcs, access)
        SearchFeature(service, arcs, syncs)
        service.servicers.append(WebRpc())
        await service.serve(access.revoking.fingerprints)


def main() -> None:
    serving.run("ingest", IngestSettings, _serve)


if __name__ == "__main__":
    main()
