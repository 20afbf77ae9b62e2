"""The sources that the harvest service pulls."""

import json
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)
from pydantic_settings import NoDecode

from arcdock.settings.files import each_as
from arcdock.settings.shared import PREFIX, ModelSettings, RdiName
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
