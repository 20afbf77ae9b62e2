"""The way to the git backend: bounded, fair between RDIs, and paused during an outage."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from arcdock.contracts.syncs import Pause
from arcdock.git.errors import CredentialsError, OutageError, TransientError, UnclearError
from arcdock.gitsync.sync.use_cases.slots import SPARE_SLOTS, Slots
from arcdock.gitsync.sync.use_cases.watchdog import Watchdog

log = logging.getLogger(__name__)

_ALL = ""
_LONGEST_WAIT = 30
# A refused token pauses longer, since GitLab bans an address for thirty failed logins within a few
# minutes.
_CREDENTIALS_FACTOR = 4
_HEALTH_FACTOR = 10
# When this many of an RDI's repositories fail in a row, its others probably would too.
_FAULTS_IN_A_ROW = 20


def backoff(first_wait: float, failures: int) -> float:
    return first_wait * min(1 << min(failures - 1, 10), _LONGEST_WAIT)


@dataclass
class _CircuitBreaker:
    failures: int = 0
    cause: str = ""
    paused_until: float = float("-inf")
    faults_in_a_row: int = 0


class Backend:
    """A fault pauses all work only if it is known to concern all, or if a probe fails too."""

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
        self._threads = ThreadPoolExecutor(connections + SPARE_SLOTS + 1, "git")
        self._connections = Slots(connections)
        self._watchdog = Watchdog("The git backend", clock)
        self._breakers: defaultdict[str, _CircuitBreaker] = defaultdict(_CircuitBreaker)
        self._trial = asyncio.Lock()
        self._proven = False
        self._answered_at = float("-inf")
        self._probing: asyncio.Future[bool] | None = None

    def pause(self, rdi: str = _ALL) -> float:
        """The seconds until the RDI's work may go on."""
        return max(self._breaker_of(rdi).paused_until - self._clock(), 0)

    def is_recovering(self, rdi: str) -> bool:
        return bool(self._breakers[_ALL].failures or self._breakers[rdi].failures)

    def pauses(self) -> list[Pause]:
        """The pauses to report. One whose time is up is still listed until the backend answers."""
        now = datetime.now(UTC)
        return [
            Pause(breaker.cause, rdi, breaker.failures, now + timedelta(seconds=self.pause(rdi)))
            for rdi, breaker in sorted(self._breakers.items())
            if breaker.failures and self._answered_at < breaker.paused_until
        ] + self._watchdog.pauses()

    def require_open(self, rdi: str) -> None:
        if pause := self.pause(rdi):
            raise TransientError(self._breaker_of(rdi).cause, pause)

    async def run[R](
        self, rdi: str, work: Callable[[], R], *, proves: bool = True, counts: bool = True
    ) -> R:
        """Runs blocking work in a thread, when it is the RDI's turn.

        With `proves`, success shows that git works, and so ends an outage. With `counts`, a fault
        counts towards pausing the RDI; that is off for a repository that has failed before.
        """
        async with self._connections.hold(rdi):
            if self._proven:
                return await self._attempt(rdi, work, proves=proves, counts=counts)
            # At the start and after an outage, one call goes first, so that a bad token is not
            # tried by all at once.
            async with self._trial:
                trial = asyncio.ensure_future(
                    self._attempt(rdi, work, proves=proves, counts=counts)
                )
                if not self._proven:
                    await asyncio.wait([trial], timeout=self._retry_seconds)
            return await trial

    async def is_up(self) -> bool:
        """Whether git works. It is probed only if no recent call shows that, and not in a pause."""
        if any(map(self.pause, list(self._breakers))):
            return False
        return await self._answers(within=self._retry_seconds * _HEALTH_FACTOR)

    def _breaker_of(self, rdi: str) -> _CircuitBreaker:
        return max(self._breakers[_ALL], self._breakers[rdi], key=lambda one: one.paused_until)

    async def _attempt[R](
        self, rdi: str, work: Callable[[], R], *, proves: bool, counts: bool
    ) -> R:
        self.require_open(rdi)
        failures = {name: self._breakers[name].failures for name in (_ALL, rdi)}
        try:
            result = await self._call(work)
        except UnclearError as fault:
            if await self._answers(within=self._retry_seconds):
                self._close(_ALL, failures[_ALL])
                breaker = self._breakers[rdi]
                breaker.faults_in_a_row += counts
                if counts and breaker.faults_in_a_row >= _FAULTS_IN_A_ROW:
                    self._open(rdi, fault, failures[rdi])
            self.require_open(rdi)
            raise
        except OutageError as outage:
            self._open(_ALL, outage, failures[_ALL])
            raise
        for name in failures if proves else ():
            self._close(name, failures[name])
        return result

    async def _answers(self, *, within: float) -> bool:
        if self.pause():
            return False
        if self._clock() < self._answered_at + within:
            return True
        if self._probing is None or self._probing.done():
            self._probing = asyncio.ensure_future(self._passes_probe())
        return await asyncio.shield(self._probing)

    async def _passes_probe(self) -> bool:
        failures = self._breakers[_ALL].failures
        try:
            await self._call(self._probe)
        except OutageError as outage:
            self._open(_ALL, outage, failures)
            return False
        return True

    async def _call[R](self, work: Callable[[], R]) -> R:
        loop = asyncio.get_running_loop()
        with self._watchdog.watching():
            result = await loop.run_in_executor(self._threads, copy_context().run, work)
        if not self.pause():
            self._answered_at = self._clock()
        return result

    def _open(self, rdi: str, outage: OutageError, failures_before: int) -> None:
        """Starts or extends a pause. Calls that were under way together count as one failure."""
        breaker = self._breakers[rdi]
        is_news = breaker.failures == failures_before
        breaker.failures = max(breaker.failures + is_news, 1)
        wait = backoff(self._retry_seconds, breaker.failures)
        if isinstance(outage, CredentialsError):
            wait *= _CREDENTIALS_FACTOR
        wait = max(wait, outage.retry_after)
        breaker.paused_until = max(breaker.paused_until, self._clock() + wait)
        breaker.cause = str(outage)
        if rdi == _ALL:
            self._proven, self._answered_at = False, float("-inf")
        if is_news:
            whose = f" of {rdi}" if rdi else ""
            log.warning("Syncs%s pause for %.0f s: %s (%r)", whose, wait, outage, outage.__cause__)

    def _close(self, rdi: str, failures_before: int) -> None:
        """Ends an outage after a success, unless that work began before the last failure."""
        if self._breakers[rdi].failures != failures_before:
            return
        if failures_before:
            log.info("Syncs%s go on", f" of {rdi}" if rdi else "")
        self._breakers[rdi] = _CircuitBreaker()
        self._proven |= rdi == _ALL
