"""Wires the catalogs, and their publishing."""

import grpc

from arcdock.harvest.catalog.adapters.folder import Folder
from arcdock.harvest.catalog.adapters.grpc_arcs import GrpcCatalogArcs
from arcdock.harvest.catalog.ports import Publication, Target
from arcdock.harvest.catalog.rpc import CatalogRpc
from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.catalog.use_cases.publishing import Publishing
from arcdock.harvest.harvests.main import HarvestsFeature
from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import CatalogSettings, HarvestSettings
from arcdock.store.documents import Schema, keep_highest
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

PUBLICATION_DOCUMENTS = Schema(Publication, keep_highest(lambda published: published.at))


class CatalogFeature:
    def __init__(
        self,
        service: Service[HarvestSettings],
        storage: Storage,
        ingest: grpc.aio.Channel,
        jobs: JobsFeature,
        harvests: HarvestsFeature,
    ) -> None:
        settings = service.settings
        self._catalogs = Catalogs(GrpcCatalogArcs(ingest), settings.work_dir, service.rdis)
        self._publishing = None
        if target := target_of(settings):
            published = storage.by_id("publications", PUBLICATION_DOCUMENTS)
            self._publishing = Publishing(
                self._catalogs, harvests.index, published, target, service.clock
            )
            jobs.every(settings.catalog_seconds, "catalogs", self._publishing.run)
        service.servicers.append(CatalogRpc(self._catalogs))

    async def renew(self, rdi: str) -> None:
        """Drops the kept copy of the RDI's catalog, and has it published again."""
        self._catalogs.forget(rdi)
        if self._publishing:
            await self._publishing.owe(rdi)

    async def is_owed(self, rdi: str) -> bool:
        """Whether the RDI's catalog has yet to be published since `renew`."""
        return self._publishing is not None and await self._publishing.is_owed(rdi)


def target_of(settings: CatalogSettings) -> Target | None:
    if not settings.catalog_s3_url:
        return Folder(settings.catalog_dir) if settings.catalog_dir else None
    from arcdock.harvest.catalog.adapters.bucket import Bucket  # Costs memory where it is unused.

    endpoint = settings.catalog_s3_endpoint
    return Bucket(
        settings.catalog_s3_url,
        endpoint=str(endpoint).rstrip("/") if endpoint else None,
        region=settings.catalog_s3_region,
        key_id=settings.catalog_s3_access_key_id,
        secret=settings.catalog_s3_secret_access_key.get_secret_value(),
    )
