"""What catalogs need from the world. Each call may raise UnavailableError."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from arcdock.kernel.edits import DocumentStore
from arcdock.outputs.catalog import CatalogState, Page


class CatalogArcs(Protocol):
    """The ingest service."""

    async def state(self, rdi: str) -> CatalogState: ...

    async def page(self, rdi: str, after: str) -> Page: ...


class Target(Protocol):
    """Where catalogs are published."""

    @property
    def name(self) -> str: ...

    async def stamp(self, path: str) -> str | None:
        """Differs after each write of other bytes. None if there is no such file."""

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        """Readers get the old file or the whole new one, also after a failure or a crash."""


class Publication(Struct, frozen=True):
    """What was last written for an RDI. It is stored as it stands here."""

    # Stands for the target, and for the harvests that had been completed.
    occasion: str
    at: datetime
    sha256: str
    # The target's own mark of the file that was written.
    stamp: str | None
    datasets: int
    linked: int


type Publications = DocumentStore[Publication]
