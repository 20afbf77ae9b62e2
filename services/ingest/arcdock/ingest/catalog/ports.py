"""What a catalog needs from the index. Each call may raise UnavailableError."""

from typing import Protocol

from arcdock.dataset.catalog import CatalogState, Page


class CatalogIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def state(self, rdi: str) -> CatalogState: ...


class KeptEntries(Protocol):
    async def entries(self, rdi: str, after: str, last: str | None) -> Page:
        """Those up to the identifier `last`, if there is one, or as many as fill a page."""
