"""What reverts and erasures need from the world. Each call may raise UnavailableError."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from arcdock.contracts.history import RevertOutcome
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.harvest.history.model import ErasedArcs

# Has an RDI's catalog made and published anew.
type RenewCatalog = Callable[[str], Awaitable[None]]


class ArcHistory(Protocol):
    """The ingest service. A repeated call changes nothing more, and gives the same answer."""

    async def revert(self, harvest: Harvest, identifiers: Sequence[str]) -> list[RevertOutcome]: ...

    async def unmark(self, harvest: Harvest, identifiers: Sequence[str]) -> int: ...


class Eraser(Protocol):
    async def erase(self, erased: ErasedArcs) -> None: ...
