"""The websites that the harvest service pulls from."""

import json
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import NoDecode

from arcdock.settings.shared import RdiName, Settings
from arcdock.sources.site import DEFAULT_HOURS, DEFAULT_RATE, Site


class SourceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rdi: RdiName
    sitemap: SecretStr
    schedule: str
    hosts: tuple[str, ...] = ()
    rate: float = DEFAULT_RATE
    exclude: tuple[str, ...] = ()

    def site(self) -> Site:
        return Site.of(self.sitemap.get_secret_value(), self.hosts, self.rate, self.exclude)


def _sources_in(value: object) -> object:
    """Says which source is at fault, and quotes nothing: a URL may hold a password."""
    listed = json.loads(value) if isinstance(value, str) else value
    if not isinstance(listed, list | tuple):
        raise ValueError("Expected a JSON list of sources")
    for number, source in enumerate(listed, 1):
        try:
            SourceSettings.model_validate(source).site()
        except ValidationError as error:
            faults = (": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            raise ValueError(f"source {number}: {'; '.join(faults)}") from None
        except ValueError as error:
            raise ValueError(f"source {number}: {error}") from None
    return listed


class PullSettings(Settings):
    sources: Annotated[tuple[SourceSettings, ...], NoDecode, BeforeValidator(_sources_in)] = ()
    """The websites to pull, as a JSON list of {rdi, sitemap, schedule, hosts, rate, exclude}."""
    pull_hours: float = Field(DEFAULT_HOURS, gt=0)
    """How long a pull may fetch pages. Each that is left then is an error of its harvest."""
