"""What recognising a dataset needs from the world. Each call may raise UnavailableError."""

from collections.abc import Collection, Sequence
from typing import Protocol

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.sources.identity.evidence import Evidence


class SourceIndex(Protocol):
    """Finds ARCs by their source, and erased ones by their signs, as of the last `refresh`."""

    async def refresh(self) -> None: ...

    async def is_built(self) -> bool:
        """Whether the index is complete enough to be asked without a `refresh`."""

    def arcs(self, arc_ids: Collection[str]) -> list[Arc]: ...

    def made_from(self, rdi: str, urls: Sequence[str], bases: Sequence[str]) -> list[Arc]:
        """The ARCs whose source has one of these URLs or bases (see `Question`)."""

    def erasure_keys(self, rdi: str) -> list[str]:
        """The keys of the signs of the RDI's blocked, erased ARCs. Nearly always one or none."""

    def erased_with(self, rdi: str, digests: Collection[str]) -> list[Arc]:
        """The blocked, erased ARCs that have one of these digests among their identifying signs."""


class EvidenceIndex(Protocol):
    async def find(
        self, rdi: str, keys: Collection[str], arc_ids: Collection[str] = ()
    ) -> dict[str, Evidence]:
        """What the crates say, by ARC id: of a few ARCs with each key, and of those named."""
