"""What reverts and erasures need from the world. Each call may raise UnavailableError."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from arcdock.contracts.reverts import ArcOutcome, Revert
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.harvest.history.model import ErasedArcs

# Has an RDI's catalog made and published anew.
type RenewCatalog = Callable[[str], Awaitable[None]]


class ArcHistory(Protocol):
    """The ingest service. A repeated call changes nothing more, and gives the same answer."""

    async def revert_contents(
        self, revert: Revert, identifiers: Sequence[str]
    ) -> list[ArcOutcome]: ...

    async def revert_statuses(
        self, revert: Revert, identifiers: Sequence[str]
    ) -> list[ArcOutcome]: ...

    async def returned(self, harvest: Harvest) -> list[str]:
        """The identifiers of the ARCs that were missing or deleted until the harvest sent them."""


class Eraser(Protocol):
    async def erase(self, erased: ErasedArcs) -> None: ...
