"""What correcting needs from the world. Each call may raise UnavailableError."""

from typing import Protocol

from arcdock.ingest.arcs.model.arc import Arc


class CorrectionIndex(Protocol):
    async def page(
        self, rdis: frozenset[str] | None, after: tuple[str, str], limit: int, *, overtaken: bool
    ) -> list[Arc]:
        """ARCs with corrections, by RDI and id. With `overtaken`, only active ones that have one
        so.
        """

    async def unreviewed(self, limit: int, *, exact: bool) -> list[Arc]:
        """ARCs whose crate is newer than their corrections' review. Unless `exact`, it may lag."""
