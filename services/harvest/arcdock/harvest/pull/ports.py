"""What a scheduled pull needs from the world."""

from collections.abc import AsyncGenerator, Callable, Sequence
from datetime import datetime
from typing import Protocol

from arcdock.sources.pull.results import Found, Summary
from arcdock.sources.site import Site

# Takes an RDI, its sites, and the summary to fill in. May raise UnavailableError.
type StartPull = Callable[[str, Sequence[Site], Summary], AsyncGenerator[Found | None]]


class Schedule(Protocol):
    @property
    def expression(self) -> str: ...

    def next_after(self, time: datetime) -> datetime: ...
