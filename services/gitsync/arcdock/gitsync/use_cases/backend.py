"""The way to the git backend: bounded, fair between RDIs, and paused during an outage."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from arcdock.gitsync.errors import CredentialsError, OutageError, TransientError, UnclearError
from arcdock.kernel.admission import FairSemaphore

log = logging.getLogger(__name__)

# Work that is owed never gives up its place in a line.
NO_TIMEOUT = 1e7
_LONGEST_WAIT = 30
# GitLab bans an address for thirty failed logins within a few minutes.
_CREDENTIALS_FACTOR = 4
_HEALTH_FACTOR = 10
# This many unclear faults within as many first waits are an outage.
_UNCLEAR_FAULTS = 5


def backoff(first_wait: float, failures: int) -> float:
    return first_wait * min(1 << min(failures - 1, 10), _LONGEST_WAIT)


class Backend:
    """At the start and after an outage, one piece of work goes alone until one has succeeded."""

    def __init__(
        self,
        probe: Callable[[], None],
        *,
        connections: int,
        retry_seconds: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._probe = probe
        self._retry_seconds = retry_seconds
        self._clock = clock
        self._threads = ThreadPoolExecutor(connections + 1, "git")
        self._turns = FairSemaphore(connections, patience=NO_TIMEOUT)
        self._trial = asyncio.Lock()
        self._proven = False
        self._failures = 0
        self._cause = ""
        self._unclear: deque[float] = deque(maxlen=_UNCLEAR_FAULTS)
        self._paused_until = self._works_until = clock()
        self._probing: asyncio.Future[bool] | None = None

    @property
    def pause(self) -> float:
        """The seconds until work may go on."""
        return max(self._paused_until - self._clock(), 0)

    @property
    def is_recovering(self) -> bool:
        return self._failures > 0

    def require_open(self) -> None:
        if pause := self.pause:
            raise TransientError(self._cause, pause)

    async def run[R](self, rdi: str, work: Callable[[], R], *, proves: bool = True) -> R:
        """Runs blocking work. `proves` says that its success shows git itself to be working."""
        async with self._turns.hold(rdi, 1):
            if not self._proven:
                async with self._trial:
                    if not self._proven:
                        return await self._attempt(work, proves=proves)
            return await self._attempt(work, proves=proves)

    async def is_up(self) -> bool:
        """Asks the backend only if no recent work has told, and never during a pause."""
        if self.pause:
            return False
        if self._clock() < self._works_until:
            return True
        if self._probing is None or self._probing.done():
            self._probing = asyncio.ensure_future(self._answers())
        return await asyncio.shield(self._probing)

    async def _answers(self) -> bool:
        try:
            await self._attempt(self._probe, proves=False)
        except TransientError:
            return False
        return True

    async def _attempt[R](self, work: Callable[[], R], *, proves: bool) -> R:
        self.require_open()
        failures = self._failures
        try:
            result = await asyncio.get_running_loop().run_in_executor(
                self._threads, copy_context().run, work
            )
        except OutageError as outage:
            if work is self._probe or self._concerns_all(outage):
                self._start_pause(outage, is_news=failures == self._failures)
            raise
        if failures == self._failures:
            self._works_until = self._clock() + self._retry_seconds * _HEALTH_FACTOR
            if proves:
                if failures:
                    log.info("Syncs go on")
                self._proven, self._failures = True, 0
        return result

    def _concerns_all(self, outage: OutageError) -> bool:
        """One broken repository, tried again and again, must not keep the others waiting."""
        if self.is_recovering or not isinstance(outage, UnclearError):
            return True
        self._unclear.append(now := self._clock())
        since = now - _UNCLEAR_FAULTS * self._retry_seconds
        return len(self._unclear) == _UNCLEAR_FAULTS and self._unclear[0] > since

    def _start_pause(self, outage: OutageError, *, is_news: bool) -> None:
        """Work that was under way together counts as one failure."""
        self._failures = max(self._failures + is_news, 1)
        wait = backoff(self._retry_seconds, self._failures)
        if isinstance(outage, CredentialsError):
            wait *= _CREDENTIALS_FACTOR
        self._works_until = self._clock()
        self._paused_until = max(self._paused_until, self._clock() + max(wait, outage.retry_after))
        self._proven, self._cause = False, str(outage)
        if is_news:
            log.warning("Syncs pause for %.0f s: %s (%r)", self.pause, outage, outage.__cause__)
