"""What an audit needs."""

from collections.abc import Sequence
from typing import Protocol

from arcdock.contracts.syncs import ListedRepository
from arcdock.gitsync.sync.model import (
    StoredArc,
)
from arcdock.gitsync.sync.ports import Store


class AuditedStore(Store, Protocol):
    async def page(self, rdi: str, size: int, token: str) -> tuple[list[StoredArc], str]:
        """ARCs of one RDI, or of all for "", and the token of the next page."""

    async def orphans_among(self, listed: Sequence[ListedRepository]) -> list[ListedRepository]:
        """The listed repositories whose name is no ARC's id, and that no ARC was last synced to."""

    async def repair(self, arc_id: str) -> None: ...
