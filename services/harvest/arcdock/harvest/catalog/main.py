"""Wires the publishing of catalogs into the harvest service."""

from datetime import timedelta

from arcdock.harvest.catalog import model
from arcdock.harvest.catalog.adapters.folder import Folder
from arcdock.harvest.catalog.ports import Publications, Target
from arcdock.harvest.catalog.settings import CatalogSettings
from arcdock.harvest.catalog.use_cases.catalogs import Catalogs
from arcdock.harvest.catalog.use_cases.publishing import Publishing
from arcdock.harvest.ports import HarvestIndex
from arcdock.harvest.use_cases.scheduler import Job
from arcdock.kernel.clock import Clock
from arcdock.store.documents import Kind

PUBLICATION_DOCUMENTS = Kind(model.Publication, model.merge)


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


def publishing_job(
    settings: CatalogSettings,
    target: Target,
    catalogs: Catalogs,
    harvests: HarvestIndex,
    publications: Publications,
    clock: Clock,
) -> Job:
    period = timedelta(seconds=settings.catalog_seconds)
    publishing = Publishing(catalogs, harvests, publications, target, clock)
    return Job("catalogs", lambda last: last + period, publishing.run)
