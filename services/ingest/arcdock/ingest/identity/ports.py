"""What recognising a dataset needs from the world. Each call may raise UnavailableError."""

from collections.abc import Collection, Sequence
from typing import Protocol

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.sources.identity.evidence import Evidence


class SourceIndex(Protocol):
    """It answers as of the last `refresh`."""

    async def refresh(self) -> None: ...

    async def is_built(self) -> bool:
        """Whether it can be asked without a `refresh`."""

    def arcs(self, arc_ids: Collection[str]) -> list[Arc]: ...

    def made_from(self, rdi: str, urls: Sequence[str], bases: Sequence[str]) -> list[Arc]:
        """As a `Question` asks."""

    def erasure_keys(self, rdi: str) -> list[str]:
        """Those of the erased ARCs that are not allowed again. Nearly always one or none."""

    def erased_with(self, rdi: str, digests: Collection[str]) -> list[Arc]:
        """Those of them that have one of the digests among their signs' keys."""


class EvidenceIndex(Protocol):
    async def find(
        self, rdi: str, keys: Collection[str], arc_ids: Collection[str] = ()
    ) -> dict[str, Evidence]:
        """What the crates say, by ARC id: of a few ARCs with each key, and of those named."""
