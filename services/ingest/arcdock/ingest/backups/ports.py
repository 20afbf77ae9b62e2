"""What backups and restores need from the world. Each call may raise UnavailableError."""

from collections.abc import Sequence
from typing import Protocol

from arcdock.contracts.backups import Document


class Databases(Protocol):
    """The databases of all services. An absent one is made when it is used."""

    @property
    def format(self) -> int:
        """The latest stored format that this release can read."""

    async def names(self) -> list[str]: ...

    async def absent_nodes(self) -> list[str]: ...

    async def count(self, name: str) -> int: ...

    async def empty(self, name: str) -> None: ...

    async def read(self, name: str, after: str) -> tuple[list[Document], str | None]:
        """The documents whose ids follow `after`, and the id from which to go on, if any."""

    async def lacking(self, name: str, documents: Sequence[Document]) -> list[Document]:
        """The documents that the database lacks, or holds with other content."""

    async def write(self, name: str, documents: Sequence[Document], salt: str) -> None:
        """Stores the documents beside existing versions. A repeat with this `salt` adds nothing."""
