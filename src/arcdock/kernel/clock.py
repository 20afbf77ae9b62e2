"""The time of day."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

type Clock = Callable[[], datetime]

# A larger step back corrects a clock that had jumped ahead. Holding on to the later time would
# stop this clock, and all that waits for it, until the system's had caught up.
_LARGEST_STEP_IGNORED = timedelta(seconds=5)


class SystemClock:
    """Never gives one time twice, so a time also names the upload that was taken at it."""

    def __init__(self) -> None:
        self._last = datetime.now(UTC)

    def __call__(self) -> datetime:
        now, later = datetime.now(UTC), self._last + timedelta(microseconds=1)
        self._last = later if now < later < now + _LARGEST_STEP_IGNORED else now
        return self._last
