"""What catalogs need from the world. Each call may raise UnavailableError."""

from collections.abc import AsyncIterator, Awaitable
from typing import Protocol

from arcdock.harvest.catalog.model import CatalogState, ListedArc, Publication
from arcdock.kernel.edits import Decide


class CatalogArcs(Protocol):
    """The ingest service."""

    async def state(self, rdi: str) -> CatalogState: ...

    async def page(self, rdi: str, after: str) -> tuple[list[ListedArc], str]:
        """Active ARCs by identifier, and the `after` of the next page; empty on the last."""


class Spool(Protocol):
    """Bytes on this replica's disk, which are freed with the object."""

    def write(self, offset: int, data: bytes) -> None: ...

    def read(self, offset: int, size: int) -> bytes: ...


class Target(Protocol):
    """Where catalogs are published."""

    @property
    def name(self) -> str: ...

    async def stamp(self, path: str) -> str | None:
        """Differs after each write of other bytes. None if there is no such file."""

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        """Readers get the old file or the whole new one, also after a failure or a crash."""


class Publications(Protocol):
    def change[R](self, id: str, decide: Decide[Publication, R]) -> Awaitable[R]: ...

    async def get(self, id: str) -> Publication | None: ...
