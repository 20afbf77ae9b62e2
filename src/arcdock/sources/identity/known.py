"""The ARCs that an RDI already has, and when a record need not be read again."""

import hashlib
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from arcdock.contracts.submission import Source
from arcdock.sources.records import Document

# Raise it when the same record would give another crate, or the same crate other Values.
# The next pull then reads each anew.
MAPPING_VERSION = 3

# The identifiers and the links with which a crate names its dataset.
type Values = tuple[tuple[str, ...], tuple[str, ...]]


class Metadata(Struct, frozen=True):
    status: str
    last_seen: datetime
    arc_hash: str = ""


class KnownArc(Struct, frozen=True):
    """Its fields are those of an ARC in the API."""

    identifier: str
    name: str | None
    metadata: Metadata
    source: Source | None

    @property
    def is_active(self) -> bool:
        return self.metadata.status == "ACTIVE"

    def validators(self, url: str) -> Source | None:
        """They hold for the URL that gave the crate, and for the mapping that made it."""
        source = self.source
        return source if source and (source.basis or "").startswith(_origin(url)) else None


class KeptValues(Protocol):
    def get(self, keys: Sequence[str]) -> dict[str, Values]: ...

    def put(self, found: Mapping[str, Values]) -> None: ...


class KnownArcs(Protocol):
    """Those of one RDI. `pages` and `crate` may raise UnavailableError."""

    @property
    def kept(self) -> KeptValues | None:
        """None in a service, where the copy would outlive an erasure."""

    def pages(self) -> AsyncIterator[Sequence[KnownArc]]: ...

    async def crate(self, identifier: str) -> bytes: ...


def basis_of(document: Document) -> str:
    """Equal for two documents that are bound to give the same crate."""
    return _origin(document.url) + digest_of(document.link_header.encode() + document.body)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _origin(url: str) -> str:
    return f"{MAPPING_VERSION}:{digest_of(url.encode())}:"
