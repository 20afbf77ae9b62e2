"""What earlier pulls left on the ARCs, and when a 304 may be trusted."""

import hashlib
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from arcdock.kernel.submission import Source
from arcdock.sources.records import Document

# Raise it when the same page would give another crate. The next pull then reads every page anew.
MAPPING_VERSION = 1


class Metadata(Struct, frozen=True):
    status: str
    last_seen: datetime


class KnownArc(Struct, frozen=True):
    """Its fields are those of an ARC in the API."""

    identifier: str
    metadata: Metadata
    source: Source | None

    def validators(self, url: str) -> Source | None:
        """They hold for the URL that gave the crate, and for the mapping that made it."""
        return self.source if self.source and self.source.basis == _basis(url) else None


def source_of(page_url: str, document: Document) -> Source:
    """`document` gave the crate: it is the page's own, or that of the URL which it points to."""
    if not (document.etag or document.last_modified):
        return Source(page_url)
    return Source(page_url, document.etag, document.last_modified, _basis(document.url))


def _basis(url: str) -> str:
    return f"{MAPPING_VERSION}:{hashlib.sha256(url.encode()).hexdigest()[:16]}"


class Known:
    def __init__(self, arcs: Iterable[KnownArc]) -> None:
        oldest_first = sorted(arcs, key=lambda arc: arc.metadata.last_seen)
        # A page whose dataset has changed its identifier belongs to the newer ARC.
        self.by_page = {arc.source.url: arc for arc in oldest_first if arc.source}
        self.page_of = {arc.identifier: arc.source.url for arc in oldest_first if arc.source}

    def in_order_of_need(self, urls: Iterable[str]) -> list[str]:
        """New pages, then those longest unseen: pulls that run out of time still get round."""

        def last_seen(url: str) -> float:
            arc = self.by_page.get(url)
            return arc.metadata.last_seen.timestamp() if arc else 0

        return sorted(urls, key=last_seen)
