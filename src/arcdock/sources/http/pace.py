"""How soon a host may be asked again."""

import asyncio
import math
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from arcdock.sources.records import SourceError

_LONGEST_PAUSE = 900


class Pace:
    """Spaces out the requests to one host. All pulls of a process share it."""

    def __init__(self) -> None:
        self._last_request = self._closed_until = -math.inf
        self._queue = asyncio.Lock()

    async def wait(self, interval: float, deadline: float) -> None:
        async with self._queue:
            while True:
                now = time.monotonic()
                due = max(now, self._last_request + interval, self._closed_until)
                if due - now > _LONGEST_PAUSE:
                    raise SourceError(f"Its host asks for a pause of over {_LONGEST_PAUSE} s")
                if due > deadline:
                    raise SourceError("The pull ran out of time before it was fetched")
                if due == now:
                    self._last_request = now
                    return
                await asyncio.sleep(due - now)

    def retry_after(self, header: str) -> None:
        """Holds back every request to the host, for a day at most."""
        if header.isascii() and header.isdigit():
            seconds = float(header)
        elif then := http_date(header):
            seconds = (then - datetime.now(UTC)).total_seconds()
        else:
            return
        self._closed_until = max(self._closed_until, time.monotonic() + min(seconds, 86_400))


def http_date(header: str) -> datetime | None:
    try:
        found = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)
