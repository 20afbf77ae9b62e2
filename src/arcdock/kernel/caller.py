"""Who is calling, and which RDIs they may touch."""

from dataclasses import dataclass

from arcdock.kernel.errors import ForbiddenError, UnknownRdiError
from arcdock.kernel.ids import rdi_name

ALL_RDIS = "*"


@dataclass(frozen=True, slots=True)
class Caller:
    client_id: str | None
    rdis: frozenset[str]

    @property
    def is_operator(self) -> bool:
        return ALL_RDIS in self.rdis

    def owns(self, rdi: str) -> bool:
        return self.is_operator or rdi in self.rdis

    def require_rdi(self, rdi: str) -> None:
        if not self.owns(rdi):
            raise ForbiddenError(f"Your certificate does not cover the RDI '{rdi}'.")

    def require_operator(self) -> None:
        if not self.is_operator:
            raise ForbiddenError("Only an operator may do this.")


# The services themselves, and anyone on a stack that runs without certificates.
OPERATOR = Caller(None, frozenset({ALL_RDIS}))


@dataclass(frozen=True, slots=True)
class KnownRdis:
    """The configured RDIs. With none configured, any name is allowed."""

    names: frozenset[str] = frozenset()

    def admit(self, caller: Caller, rdi: str) -> str:
        """Gives the RDI's trimmed name, if it exists and is the caller's."""
        name = rdi_name(rdi)
        if self.names and name not in self.names:
            raise UnknownRdiError(f"The RDI '{name}' is not among those configured.")
        caller.require_rdi(name)
        return name

    def scope(self, caller: Caller, rdi: str) -> frozenset[str] | None:
        """The RDIs that a list may show, given its filter. None stands for all."""
        if rdi:
            return frozenset({self.admit(caller, rdi)})
        return None if caller.is_operator else caller.rdis
