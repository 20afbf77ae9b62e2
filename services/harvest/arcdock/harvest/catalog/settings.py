"""Where catalogs are published."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AnyHttpUrl, Field, SecretStr, StringConstraints, model_validator

from arcdock.settings.shared import PREFIX, Settings

_BucketUrl = Annotated[str, StringConstraints(pattern=r"^s3://[a-z0-9.-]{3,63}(/[\w-][\w.-]*)*/?$")]


class CatalogSettings(Settings):
    catalog_dir: Path | None = None
    """A folder to publish catalogs in. Several replicas must share it."""
    catalog_s3_url: _BucketUrl | None = None
    """A bucket to publish catalogs in, as s3://bucket or s3://bucket/prefix."""
    catalog_s3_endpoint: AnyHttpUrl | None = None
    """The S3 server, unless it is Amazon's."""
    catalog_s3_region: str = "us-east-1"
    """The bucket's region."""
    catalog_s3_access_key_id: str = ""
    """A key that may read and write the bucket's objects."""
    catalog_s3_secret_access_key: SecretStr = SecretStr("")
    """That key's secret."""
    catalog_seconds: float = Field(10, gt=0)
    """How often the service looks for catalogs that are to be published."""

    @model_validator(mode="after")
    def _has_one_whole_target(self) -> Self:
        if self.catalog_dir and self.catalog_s3_url:
            raise ValueError(f"{PREFIX}CATALOG_DIR: set this or {PREFIX}CATALOG_S3_URL, not both")
        parts = [
            self.catalog_s3_url,
            self.catalog_s3_access_key_id,
            self.catalog_s3_secret_access_key.get_secret_value(),
        ]
        if (any(parts) or self.catalog_s3_endpoint) and not all(parts):
            raise ValueError(
                f"{PREFIX}CATALOG_S3_URL: a bucket needs this, {PREFIX}CATALOG_S3_ACCESS_KEY_ID "
                f"and {PREFIX}CATALOG_S3_SECRET_ACCESS_KEY"
            )
        return self
