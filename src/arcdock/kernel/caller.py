"""Who is calling, and which RDIs they may touch."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from arcdock.kernel.errors import ForbiddenError

ALL_RDIS = "*"
# In a certificate, before an RDI's name or ALL_RDIS.
READ_ONLY = "read:"


@dataclass(frozen=True, slots=True)
class Certificate:
    # The CN.
    client_id: str
    serial: str
    fingerprint: str
    ends_at: datetime
    # What its extension lists, such as "edal" and "read:*".
    entries: tuple[str, ...] = ()
    # The certificate is the gateway's own, which it shows to clients.
    gateway: bool = False


@dataclass(frozen=True, slots=True)
class Caller:
    client_id: str | None
    rdis: frozenset[str]
    # A method that may write gets the caller without these (see `as_writer`).
    read_only_rdis: frozenset[str] = frozenset()
    # Its certificate, if that can be revoked.
    certificate: Certificate | None = field(default=None, compare=False)
    # A person whose rights come from their groups, and not from a certificate.
    signed_in: bool = False

    @property
    def fingerprint(self) -> str | None:
        return self.certificate.fingerprint if self.certificate else None

    @property
    def _credential(self) -> str:
        return "account" if self.signed_in else "certificate"

    @property
    def is_operator(self) -> bool:
        return ALL_RDIS in self.rdis

    @property
    def scope(self) -> frozenset[str] | None:
        """The RDIs that the caller may touch in this call. None stands for all."""
        rdis = self.rdis | self.read_only_rdis
        return None if ALL_RDIS in rdis else rdis

    def owns(self, rdi: str) -> bool:
        return (scope := self.scope) is None or rdi in scope

    def as_writer(self) -> "Caller":
        if not self.read_only_rdis:
            return self
        if not self.rdis:
            raise ForbiddenError(f"Your {self._credential} is read-only.")
        return replace(self, read_only_rdis=frozenset())

    def require_rdi(self, rdi: str) -> None:
        if not self.owns(rdi):
            raise ForbiddenError(f"Your {self._credential} does not cover the RDI '{rdi}'.")

    def require_operator(self) -> None:
        if not self.is_operator:
            raise ForbiddenError("Only an operator may do this.")


@dataclass(frozen=True, slots=True)
class ClientCertificate:
    client_id: str
    serial: str
    fingerprint: str
    pem: str


# The services themselves, and anyone on a stack that runs without certificates.
OPERATOR = Caller(None, frozenset({ALL_RDIS}))
