"""Wires the publishing of catalogs into the harvest service."""

from arcdock.harvest.catalog.adapters.folder import Folder
from arcdock.harvest.catalog.ports import Publication, Target
from arcdock.harvest.catalog.settings import CatalogSettings
from arcdock.store.documents import Schema, keep_highest

PUBLICATION_DOCUMENTS = Schema(Publication, keep_highest(lambda published: published.at))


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
