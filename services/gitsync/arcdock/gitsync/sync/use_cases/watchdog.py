"""Notices calls that hang, long before their timeout does."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arcdock.contracts.syncs import Pause

_PATIENCE_SECONDS = 5


class Watchdog:
    def __init__(self, name: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._name = name
        self._clock = clock
        self._calls = 0
        self._quiet_since = clock()

    @contextmanager
    def watching(self) -> Iterator[None]:
        if not self._calls:
            self._quiet_since = self._clock()
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            self._quiet_since = self._clock()

    def pauses(self) -> list[Pause]:
        seconds = self._clock() - self._quiet_since if self._calls else 0
        if seconds < _PATIENCE_SECONDS:
            return []
        return [Pause(f"{self._name} has not answered for {seconds:.0f} s.")]
