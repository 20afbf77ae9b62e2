"""The time of day."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

type Clock = Callable[[], datetime]

# A small step back of the system's clock is ignored. A larger one is taken as the correction of a
# clock that had jumped ahead: ignoring it would stop this clock until the system's had caught up.
_LARGEST_STEP_IGNORED = timedelta(seconds=5)


class SystemClock:
    """Never gives the same time twice, so that a time also identifies a replica's upload."""

    def __init__(self) -> None:
        self._last = datetime.now(UTC)

    def __call__(self) -> datetime:
        now, later = datetime.now(UTC), self._last + timedelta(microseconds=1)
        self._last = later if now < later < now + _LARGEST_STEP_IGNORED else now
        return self._last
