"""What catalogs need from the world. Each call may raise UnavailableError."""

from collections.abc import AsyncIterator
from typing import Protocol

from arcdock.harvest.catalog.model import Publication
from arcdock.kernel.edits import DocumentStore
from arcdock.outputs.catalog import CatalogState, Edition, Page


class CatalogArcs(Protocol):
    """The ingest service."""

    async def state(self, rdi: str) -> CatalogState: ...

    async def page(self, edition: Edition, after: str) -> Page: ...


class Target(Protocol):
    """Where catalogs are published."""

    @property
    def name(self) -> str: ...

    async def stamp(self, path: str) -> str | None:
        """A value that changes with the file's content. None if there is no such file."""

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        """Readers get the old file or the whole new one, also after a failure or a crash."""


type Publications = DocumentStore[Publication]
