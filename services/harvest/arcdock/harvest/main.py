"""The harvest service: its features, each after those that it builds on."""

from arcdock.harvest.attention.main import AttentionFeature
from arcdock.harvest.catalog.main import CatalogFeature
from arcdock.harvest.comparison.main import ComparisonFeature
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.health.main import HealthFeature
from arcdock.harvest.history.main import HistoryFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.pull.main import PullFeature
from arcdock.harvest.settings import HarvestSettings
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.access import GrpcAccess
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


async def _serve(settings: HarvestSettings) -> None:
    service = Service("harvest", settings, settings.known_rdis(), Broker(settings))
    async with service.resources:
        storage, ingest = Storage(service, settings), service.channel(settings.ingest_address)
        jobs = JobsFeature(service, storage)
        harvests = HarvestsFeature(service, storage, ingest, jobs)
        pull = PullFeature(service, storage, ingest, jobs, harvests)
        catalog = CatalogFeature(service, storage, ingest, jobs, harvests)
        HistoryFeature(service, storage, ingest, jobs, harvests, catalog)
        AttentionFeature(service, storage, ingest, jobs, harvests, pull, catalog)
        ComparisonFeature(service, ingest, jobs)
        HealthFeature(service, ingest)
        access = GrpcAccess(ingest)
        await service.serve(access.revoked, access.note_uses)


def main() -> None:
    serving.run("harvest", HarvestSettings, _serve)


if __name__ == "__main__":
    main()
