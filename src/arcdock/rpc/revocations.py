"""A replica's knowledge of the revoked certificates."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterable

from arcdock.kernel.errors import ArcdockError, UnavailableError

log = logging.getLogger(__name__)

type ReadRevoked = Callable[[], Awaitable[Iterable[str]]]

_REFRESH_SECONDS = 2
# A revocation must hold everywhere within 30 s, so nobody is admitted on a list older than this.
_TRUSTED_SECONDS = 25


class Revocations:
    """The revoked fingerprints. A call that finds the list a little old refreshes it in the
    background, so a busy replica never waits for it, and an idle one does no work.
    """

    def __init__(self, read: ReadRevoked, clock: Callable[[], float] = time.monotonic) -> None:
        self._read = read
        self._clock = clock
        self._revoked: set[str] = set()
        self._read_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    def __contains__(self, fingerprint: str) -> bool:
        return fingerprint in self._revoked

    async def require_current(self) -> None:
        if self._age() < _REFRESH_SECONDS:
            return
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._refresh())
        if self._age() > _TRUSTED_SECONDS:
            await asyncio.shield(self._reading)
        if self._age() > _TRUSTED_SECONDS:
            raise UnavailableError(
                "Certificates cannot be checked: the database or ingest is down. Try again shortly."
            )

    def _age(self) -> float:
        return self._clock() - self._read_at

    async def _refresh(self) -> None:
        began = self._clock()
        try:
            self._revoked.update(await self._read())
        except ArcdockError as error:
            log.debug("The revoked certificates cannot be read: %s", error)
        else:
            self._read_at = began
