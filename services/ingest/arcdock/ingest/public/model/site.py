"""The public side's addresses, and what it shows of an ARC."""

from typing import NamedTuple
from urllib.parse import urlsplit

from arcdock.kernel.errors import NotFoundError

PAGE_SIZE = 100
# The most URLs that a sitemap may have. The other limit, 50 MB, is then out of reach even with the
# longest ARCDOCK_PUBLIC_URL.
SITEMAP_SIZE = 50_000


class Site(NamedTuple):
    # With no slash at its end.
    url: str
    email: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def oai(self) -> str:
        return f"{self.url}/public/oai"

    @property
    def sitemap(self) -> str:
        return f"{self.url}/sitemap.xml"

    def arc(self, arc_id: str) -> str:
        return f"{self.url}/public/arcs/{arc_id}"

    def rdi(self, name: str, suffix: str = "", after: str = "") -> str:
        return f"{self.url}/public/rdis/{name}{suffix}{after and f'?after={after}'}"


class ArcState(NamedTuple):
    """It has neither the ARC's name nor its identifier, since either may hold private text."""

    arc_id: str
    rdi: str
    is_active: bool
    # The revision and hash, as `content_of` gives them to the search index.
    content: str
    # Both in microseconds. `changed` includes going missing and returning.
    first_seen: int
    changed: int
    # The page from which it was pulled.
    pulled_from: str | None


class CrowdedError(Exception):
    """Too many public requests are waiting."""


def not_found() -> NotFoundError:
    """The one answer for what is private and for what never existed."""
    return NotFoundError("There is no such public page.")
