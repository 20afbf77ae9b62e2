"""The settings of the harvest service."""

import json
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import (
    AliasChoices,
    AnyHttpUrl,
    AnyUrl,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    StringConstraints,
    model_validator,
)
from pydantic_settings import NoDecode

from arcdock.settings.files import each_as
from arcdock.settings.rdis import RdiSettings
from arcdock.settings.shared import (
    PREFIX,
    CommitSettings,
    CouchSettings,
    GitsyncAddressSettings,
    IngestAddressSettings,
    ModelSettings,
    NatsSettings,
    RdiName,
    ServiceSettings,
    Settings,
)
from arcdock.sources.site import DEFAULT_HOURS, DEFAULT_MODEL_TOKENS, DEFAULT_RATE, Site


class SourceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rdi: RdiName
    url: SecretStr = Field(validation_alias=AliasChoices("url", "sitemap"))
    schedule: str
    kind: str = "web"
    hosts: tuple[str, ...] = ()
    rate: float = DEFAULT_RATE
    exclude: tuple[str, ...] = ()
    # A CSW filter's file. In a sources file, the path is relative to that file.
    filter: Path | None = None
    ignore_robots: bool = False
    allow_private: bool = False
    browser: bool = False
    model: bool = False
    model_batch: bool = False
    model_tokens: int = DEFAULT_MODEL_TOKENS

    def site(self, folder: Path) -> Site:
        """Raises ValueError."""
        options = self.model_dump(exclude=_NOT_OF_A_SITE)
        options["filter"] = self.filter and folder / self.filter
        return Site.of(self.url.get_secret_value(), **options)


_NOT_OF_A_SITE = {"rdi", "url", "schedule"}


def _sources_in(value: object) -> tuple[SourceSettings, ...]:
    listed = json.loads(value) if isinstance(value, str) else value
    return tuple(each_as(SourceSettings, listed, "source"))


class PullSettings(ModelSettings):
    sources: Annotated[tuple[SourceSettings, ...], NoDecode, BeforeValidator(_sources_in)] = ()
    """The sources to pull, as a JSON list of {rdi, url, schedule, kind, ...}."""
    sources_file: Path | None = None
    """A YAML or TOML file that lists them instead, under `sources`. An edit needs no restart."""
    pull_hours: float = Field(DEFAULT_HOURS, gt=0)
    """How long a pull may fetch pages. Each that is left then is an error of its harvest."""

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if self.sources and self.sources_file:
            raise ValueError(f"Set {PREFIX}SOURCES or {PREFIX}SOURCES_FILE, not both")
        return self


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
    catalog_git_url: AnyUrl | None = None
    """A repository to commit FAIRagro's form to: https://HOST/PATH.git, or file:///PATH.git."""
    catalog_git_token: SecretStr | None = None
    """A token that may push to its branch `main`. An https URL needs one."""
    catalog_git_ca_file: FilePath | None = None
    """The certificates of its server's private CA, in PEM."""
    catalog_seconds: float = Field(10, gt=0)
    """How often the service looks for catalogs that are to be published."""

    @property
    def catalog_git_folder(self) -> Path | None:
        url = self.catalog_git_url
        return Path(unquote(url.path or "")) if url and url.scheme == "file" else None

    @model_validator(mode="after")
    def _has_usable_repository(self) -> Self:
        if not (url := self.catalog_git_url):
            return self
        name, folder = f"{PREFIX}CATALOG_GIT_URL", self.catalog_git_folder
        if url.scheme not in ("https", "file") or (folder and url.host) or url.query:
            raise ValueError(f"{name}: use https://HOST/PATH.git or file:///PATH.git")
        if url.username or url.password or not (folder or self.catalog_git_token):
            raise ValueError(f"{name}: give the token in {PREFIX}CATALOG_GIT_TOKEN, not in the URL")
        if folder and (folder / ".git").exists():
            raise ValueError(f"{name}: this is a working tree. Use a bare repository")
        return self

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


def _json_list(value: object) -> object:
    """Parses the JSON here, since pydantic-settings' own error would be a traceback."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('Expected a JSON list, such as ["mailtos://…"]') from None


class AttentionSettings(Settings):
    notify: Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_json_list)] = ()
    """Where to send each new item that needs attention, as a JSON list of Apprise URLs."""
    notify_seconds: float = Field(15, gt=0)
    """How often new items are looked for."""
    harvest_stalled_minutes: float = Field(60, gt=0)
    """A running harvest with no upload for this long needs attention."""
    sync_stalled_minutes: float = Field(15, gt=0)
    """A sync that has waited for this long needs attention."""


class HarvestSettings(
    ServiceSettings,
    RdiSettings,
    CouchSettings,
    NatsSettings,
    IngestAddressSettings,
    GitsyncAddressSettings,
    PullSettings,
    CatalogSettings,
    CommitSettings,
    AttentionSettings,
):
    harvest_idle_hours: float = Field(24, gt=0)
    """A harvest with no upload for this long becomes FAILED."""
    delete_missing: bool = False
    """Marks ARCs that stay missing as DELETED, and archives their projects."""
    delete_missing_days: float = Field(14, gt=0)
    """How long an ARC must have been missing for that."""
    comparison_hours: float = Field(24, gt=0)
    """How often the store is compared with the list of repositories."""
    upkeep_seconds: float = Field(60, gt=0)
    """How often idle harvests, interrupted endings and missing ARCs are looked after."""
