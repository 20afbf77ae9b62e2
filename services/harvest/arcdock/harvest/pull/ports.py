"""What a scheduled pull needs from the world."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from typing import Protocol

from arcdock.harvest.model.turn import Turn
from arcdock.sources.records import Found
from arcdock.sources.site import Site


class Pull(Protocol):
    without_dataset: int

    @property
    def is_whole(self) -> bool: ...

    def submissions(self) -> AsyncGenerator[Found]: ...


# Takes an RDI and its sites. May raise UnavailableError.
type StartPull = Callable[[str, Sequence[Site]], AbstractAsyncContextManager[Pull]]


class Schedule(Protocol):
    @property
    def expression(self) -> str: ...

    def next_after(self, time: datetime) -> datetime: ...


class TurnRecords(Protocol):
    async def get(self, id: str) -> Turn | None: ...
