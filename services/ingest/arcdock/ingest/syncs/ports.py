"""What the reports on faults need from the index. Each call may raise UnavailableError."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from arcdock.contracts.sync_faults import HarvestFailures, LastingLoss
from arcdock.ingest.arcs.model.arc import Arc


class Failures(NamedTuple):
    total: int
    ids: tuple[str, ...]
    latest: Arc | None
    by_harvest: tuple[HarvestFailures, ...]
    ahead: int


class FaultIndex(Protocol):
    async def failures(self) -> dict[str, Failures]:
        """The failed syncs, by RDI."""

    async def owed_since_before(self, time: datetime) -> dict[str, tuple[int, Arc]]:
        """By RDI, how many syncs have been owed since before then, and the oldest. No upgrades."""

    async def losses(self) -> list[LastingLoss]: ...

    async def accepted_at(self, rdi: str, identifiers: Sequence[str]) -> dict[str, float]:
        """When each stored ARC was last accepted, in seconds since 1970."""
