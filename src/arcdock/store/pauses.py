"""Notices that this process stood still, as when it is frozen or its machine is swapping."""

import asyncio
import math
import time

from arcdock.kernel.errors import UnavailableError

_BEAT_SECONDS = 2
# Less than the 10 s for which the gateway and the other services wait for a silent replica.
_PAUSE_SECONDS = 7
# By then it has read what arrived meanwhile, and has heard which callers are gone.
_WAKING_SECONDS = 2


class PauseDetector:
    """Whoever gave a request up during a pause may since have sent newer content elsewhere,
    which the old request must not replace."""

    def __init__(self) -> None:
        self._last_seen = time.monotonic()
        self._doubt_until = -math.inf
        self._beat()

    def require_none_since(self, began: float) -> None:
        self._look()
        if began < self._doubt_until:
            raise UnavailableError("The server was held up. Try again shortly.")

    def close(self) -> None:
        self._timer.cancel()

    def _beat(self) -> None:
        self._look()
        self._timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat)

    def _look(self) -> None:
        now = time.monotonic()
        if now - self._last_seen > _PAUSE_SECONDS:
            self._doubt_until = now + _WAKING_SECONDS
        self._last_seen = now
