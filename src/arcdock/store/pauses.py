"""Notices that this process stood still, as when it is frozen or its machine is swapping."""

import asyncio
import math
import time

from arcdock.kernel.errors import UnavailableError

_HEARTBEAT_SECONDS = 2
# Less than the 10 s for which the gateway and the other services wait for a silent replica.
_PAUSE_SECONDS = 7
# The time that the process needs after a pause to learn which of its callers have hung up.
_RECOVERY_SECONDS = 2


class PauseDetector:
    """Refuses the writes that waited through a pause.

    Their clients may have given up and sent newer content to another replica, which the old
    write would replace.
    """

    def __init__(self) -> None:
        self._last_seen = time.monotonic()
        self._refuse_until = -math.inf
        self._heartbeat()

    def require_none_since(self, began: float) -> None:
        self._check_clock()
        if began < self._refuse_until:
            raise UnavailableError("The server was held up. Try again shortly.")

    def close(self) -> None:
        self._timer.cancel()

    def _heartbeat(self) -> None:
        self._check_clock()
        self._timer = asyncio.get_running_loop().call_later(_HEARTBEAT_SECONDS, self._heartbeat)

    def _check_clock(self) -> None:
        now = time.monotonic()
        if now - self._last_seen > _PAUSE_SECONDS:
            self._refuse_until = now + _RECOVERY_SECONDS
        self._last_seen = now
