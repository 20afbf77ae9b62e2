"""The RDIs that an installation serves, and what its operator says of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import UnknownRdiError
from arcdock.kernel.ids import rdi_name

type Visibility = Literal["private", "internal", "public"]


class Subject(Struct, frozen=True):
    name: str
    url: str = ""


class Defaults(Struct, frozen=True):
    """Values for the datasets that have none of their own."""

    about: tuple[Subject, ...] = ()


class Rdi(Struct, frozen=True):
    name: str
    title: str = ""
    description: str = ""
    url: str = ""
    public: bool = False
    # The visibility of its GitLab projects. None leaves a project as it is, and makes a new one
    # private.
    visibility: Visibility | None = None
    retired: bool = False
    defaults: Defaults = Defaults()

    @property
    def is_published(self) -> bool:
        """Whether anyone may read its datasets, with no certificate."""
        return self.public and not self.retired

    def sets_other_visibility(self, found: str) -> bool:
        return self.visibility not in (None, found)


@dataclass(frozen=True, slots=True)
class KnownRdis:
    """The RDIs that exist. If neither `names` nor the RDIs file lists any, any name is allowed."""

    names: frozenset[str] = frozenset()
    # The RDIs file as it is now. It may be edited at any time, so ask anew for each request.
    described: Callable[[], Mapping[str, Rdi]] = dict

    def get(self, name: str) -> Rdi:
        return self.described().get(name) or Rdi(name)

    def published(self) -> dict[str, Rdi]:
        return {name: rdi for name, rdi in self.described().items() if rdi.is_published}

    def admit(self, caller: Caller, rdi: str) -> str:
        """Gives the RDI's trimmed name, if it exists and is the caller's."""
        name, described = rdi_name(rdi), self.described()
        if (self.names or described) and name not in self.names and name not in described:
            raise UnknownRdiError(f"The RDI '{name}' is not among those configured.")
        caller.require_rdi(name)
        return name

    def admit_upload(self, caller: Caller, rdi: str) -> str:
        """As `admit`, and the RDI must not be retired."""
        self.require_in_service(name := self.admit(caller, rdi))
        return name

    def require_in_service(self, name: str) -> None:
        if self.get(name).retired:
            raise UnknownRdiError(f"The RDI '{name}' is retired, and takes no upload.")

    def scope(self, caller: Caller, rdi: str) -> frozenset[str] | None:
        """The RDIs that a list may show, given its filter. None stands for all."""
        if rdi:
            return frozenset({self.admit(caller, rdi)})
        return caller.scope
