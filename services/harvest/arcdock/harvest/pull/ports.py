"""What a pull needs from the world."""

from collections.abc import Callable
from datetime import datetime
from typing import Protocol

from arcdock.harvest.model.turn import Turn
from arcdock.kernel.submission import Source
from arcdock.sources.known import KnownArc
from arcdock.sources.pages import Finding, Page, Reply, Sitemap
from arcdock.sources.site import Site

# What the last pull learned of a URL, for a conditional request.
type Validators = Callable[[str], Source | None]


class Web(Protocol):
    async def fetch(
        self, site: Site, url: str, validators: Validators | None = None, *, any_type: bool = False
    ) -> Reply:
        """Politely, within the limits, and from the site's hosts only. Raises PageError."""


class Reader(Protocol):
    """Raises PageError. Whatever it is given, it neither stalls nor exhausts this process."""

    async def sitemap(self, reply: Reply) -> Sitemap: ...

    async def page(self, page: Page) -> Finding: ...


class KnownArcs(Protocol):
    async def with_source(self, rdi: str) -> list[KnownArc]:
        """May raise UnavailableError."""


class Schedule(Protocol):
    @property
    def expression(self) -> str: ...

    def next_after(self, time: datetime) -> datetime: ...


class TurnRecords(Protocol):
    async def get(self, id: str) -> Turn | None: ...
