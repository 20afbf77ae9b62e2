"""What the list of items needs from the world. Each call may raise UnavailableError."""

from collections.abc import Mapping
from datetime import datetime
from typing import Protocol

from arcdock.contracts.sync_faults import LastingLoss, SyncFaults
from arcdock.harvest.attention.model.item import Item, Noted
from arcdock.kernel.edits import DocumentStore

type Notes = DocumentStore[Noted]


class Faults(Protocol):
    """The ingest service."""

    async def of_syncs(self, stalled_before: datetime) -> list[SyncFaults]: ...

    async def losses(self) -> list[LastingLoss]: ...

    async def still_rejected(self, rdi: str, rejected_at: Mapping[str, datetime]) -> set[str]:
        """Those of up to 1000 identifiers that have not been accepted since their rejection."""


class Recipient(Protocol):
    @property
    def key(self) -> str:
        """A key that stays the same for one address, and does not reveal it."""

    async def send(self, item: Item) -> bool:
        """Sends the item and tells whether it was delivered. It never raises."""
