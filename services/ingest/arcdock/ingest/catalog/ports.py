"""What a catalog needs from the index. Each call may raise UnavailableError."""

from typing import NamedTuple, Protocol

from msgspec import Struct


class CatalogState(Struct, frozen=True):
    version: str
    active: int
    linked: int
    awaited: int


class Listed(NamedTuple):
    identifier: str
    size: int


class CatalogIndex(Protocol):
    """Each answer shows every change that was acknowledged before the call."""

    async def state(self, rdi: str) -> CatalogState: ...

    async def active(self, rdi: str, after: str, limit: int) -> list[Listed]:
        """In the order of their identifiers."""
