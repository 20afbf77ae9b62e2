"""What a catalog needs from the index. Each call may raise UnavailableError."""

from typing import Protocol

from arcdock.dataset.catalog import CatalogState


class CatalogIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def state(self, rdi: str) -> CatalogState: ...

    async def active(self, rdi: str, after: str, limit: int) -> list[tuple[str, int]]:
        """Identifiers, in order, each with the size of its crate."""
