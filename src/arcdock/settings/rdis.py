"""Which RDIs exist, and the file that describes them."""

from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, StringConstraints

from arcdock.kernel.rdis import KnownRdis, Rdi, Visibility
from arcdock.settings.files import WatchedList, each_as
from arcdock.settings.shared import PREFIX, CommaSeparated, RdiName, Settings


def _web_address(text: str) -> str:
    """Checked as a URL and kept as written, since it is compared with what the peer wrote."""
    if text:
        HttpUrl(text)
    return text


_Url = Annotated[str, AfterValidator(_web_address)]


class _Entry(BaseModel):
    # A misspelt key, such as `retierd`, must not pass unnoticed.
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)


class _Subject(_Entry):
    name: Annotated[str, StringConstraints(min_length=1)]
    url: _Url = ""


class _Defaults(_Entry):
    about: list[_Subject] = []


class _Rdi(_Entry):
    name: RdiName
    title: str = ""
    description: str = ""
    url: _Url = ""
    public: bool = False
    visibility: Visibility | None = None
    retired: bool = False
    defaults: _Defaults = _Defaults()


def _rdis_in(listed: object) -> dict[str, Rdi]:
    rdis: dict[str, Rdi] = {}
    for entry in each_as(_Rdi, listed, "RDI"):
        if entry.name in rdis:
            raise ValueError(f"The RDI '{entry.name}' is listed twice")
        rdis[entry.name] = msgspec.convert(entry.model_dump(), Rdi)
    if not rdis:  # An empty list would admit any name.
        raise ValueError("It lists no RDI")
    return rdis


class RdiSettings(Settings):
    rdis: CommaSeparated[RdiName] = Field(default_factory=list)
    """The RDIs that exist, separated by commas, besides those in the RDIs file. With neither,
    any name is allowed."""
    rdis_file: Path | None = None
    """A YAML or TOML file that [describes RDIs](rdis.md). An edit needs no restart."""

    @cached_property
    def watched_rdis(self) -> WatchedList[dict[str, Rdi]] | None:
        if not self.rdis_file:
            return None
        return WatchedList(f"{PREFIX}RDIS_FILE", self.rdis_file, "rdis", _rdis_in)

    def known_rdis(self) -> KnownRdis:
        """Exits if the file cannot be used."""
        watched = self.watched_rdis
        return KnownRdis(frozenset(self.rdis), watched.current if watched else dict)
