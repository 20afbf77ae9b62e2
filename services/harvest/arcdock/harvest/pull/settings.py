"""The sources that the harvest service pulls."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import NoDecode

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

    def site(self) -> Site:
        return Site.of(self.url.get_secret_value(), **self.model_dump(exclude=_NOT_OF_A_SITE))


_NOT_OF_A_SITE = {"rdi", "url", "schedule"}


def _sources_in(value: object, folder: Path = Path()) -> tuple[SourceSettings, ...]:
    """Says which source is at fault, and quotes nothing: a URL may hold a password."""
    listed = json.loads(value) if isinstance(value, str) else value
    if not isinstance(listed, list | tuple):
        raise ValueError("Expected a list of sources")
    sources = []
    for number, source in enumerate(listed, 1):
        try:
            valid = SourceSettings.model_validate(source)
            if valid.filter:
                valid = valid.model_copy(update={"filter": folder / valid.filter})
            valid.site()
            sources.append(valid)
        except ValidationError as error:
            faults = (": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            raise ValueError(f"source {number}: {'; '.join(faults)}") from None
        except ValueError as error:
            raise ValueError(f"source {number}: {error}") from None
    return tuple(sources)


def _sources_in_file(path: Path) -> tuple[SourceSettings, ...]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text) if path.suffix.lower() == ".toml" else yaml.safe_load(text)
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    except yaml.YAMLError as error:  # Its own message quotes the line.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(
            f"It is not valid YAML{f' (line {mark.line + 1})' if mark else ''}"
        ) from None
    if isinstance(content, dict) and content.keys() == {"sources"}:
        content = content["sources"]
    if not isinstance(content, list):
        raise ValueError("Expected a list under the one key `sources`")
    return _sources_in(content, path.parent)


class PullSettings(ModelSettings):
    sources: Annotated[tuple[SourceSettings, ...], NoDecode, BeforeValidator(_sources_in)] = ()
    """The sources to pull, as a JSON list of {rdi, url, schedule, kind, ...}."""
    sources_file: Path | None = None
    """A YAML or TOML file that lists them instead, under `sources`. It is read at the start."""
    pull_hours: float = Field(DEFAULT_HOURS, gt=0)
    """How long a pull may fetch pages. Each that is left then is an error of its harvest."""

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if self.sources and self.sources_file:
            raise ValueError(f"Set {PREFIX}SOURCES or {PREFIX}SOURCES_FILE, not both")
        return self

    def all_sources(self) -> tuple[SourceSettings, ...]:
        """Raises ValueError."""
        return _sources_in_file(self.sources_file) if self.sources_file else self.sources
