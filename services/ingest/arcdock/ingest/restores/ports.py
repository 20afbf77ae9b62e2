"""What the handling of a restore needs from the world. Each call may raise UnavailableError."""

from collections.abc import Set
from typing import NamedTuple, Protocol

from arcdock.contracts.restores import Server
from arcdock.ingest.restores.model import Entry


class Finding(NamedTuple):
    arc_id: str
    kind: str
    message: str


class Git(Protocol):
    """The gitsync service."""

    async def extend_ledger(self, entries: Set[Entry]) -> frozenset[Entry]:
        """Adds the entries that the ledger lacks, and returns all of its entries."""

    async def audit(self, page_token: str) -> tuple[list[Finding], str]:
        """How a page of ARCs differs from git, and the token of the next page."""

    async def orphans(self, page_token: str) -> tuple[list[str], str]:
        """The names of a page of repositories that belong to no ARC, and the next token."""


class RestoreSigns(Protocol):
    """What may show that the store was restored."""

    async def server(self) -> Server: ...

    async def has_gone_back(self) -> bool | None:
        """Whether the store lacks what this replica's indexes have seen. None with no indexes."""
