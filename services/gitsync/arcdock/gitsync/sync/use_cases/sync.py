"""Carries out the sync that an ARC is owed: reads its job, converts, pushes and reports."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from weakref import WeakValueDictionary

from arcdock.contracts.history import JOB_LIFETIME
from arcdock.contracts.syncs import LARGE_CRATE, Lane, Pause, SyncReport, SyncRetry
from arcdock.convert.blobs import Content
from arcdock.convert.result import ConversionError
from arcdock.convert.verdict import Converter
from arcdock.crate.text import HUGE_BYTES
from arcdock.git.errors import TransientError
from arcdock.gitsync.sync.model import SyncJob
from arcdock.gitsync.sync.ports import Store
from arcdock.gitsync.sync.use_cases.backend import Backend, backoff
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.gitsync.sync.use_cases.quarantine import Quarantine
from arcdock.gitsync.sync.use_cases.slots import Slots
from arcdock.gitsync.sync.use_cases.watchdog import Watchdog
from arcdock.kernel.batching import Batcher
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.memory import release_free_memory

log = logging.getLogger(__name__)

# Upgrades take their turns as if they were one more RDI.
UPGRADE = "an upgrade"
_SMALL_JOBS_HELD = 384
_GATHER_SECONDS = 0.1
# A small crate that converts for longer makes room for another.
_SLOW_SECONDS = 1
# Converting takes several times a crate's size, so a huge one counts for several workers.
_BYTES_PER_WORKER = 16 << 20


class Syncer:
    def __init__(
        self,
        store: Store,
        converter: Converter,
        publisher: Publisher,
        backend: Backend,
        *,
        workers: int,
        retry_seconds: float,
    ) -> None:
        self._store = store
        self._quarantine = Quarantine(converter, store, retry_seconds)
        self._publisher = publisher
        self._backend = backend
        self._retry_seconds = retry_seconds
        self._small_jobs, self._large_jobs = Slots(_SMALL_JOBS_HELD), Slots(2 * workers)
        self._small_workers = Slots(workers, slow_after=_SLOW_SECONDS)
        self._large_workers = Slots(workers)
        self._reads = Batcher(self._read, max_items=128, parallel=2)
        self._reports = Batcher(self._record_and_gather)
        self._busy: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._next_in_line: set[str] = set()
        self._watchdog = Watchdog("The ingest service")
        self._store_fault = ""

    async def sync(self, arc_id: str, rdi: str, lane: Lane) -> float | None:
        """Syncs an ARC. Returns the seconds until the next attempt, if one is needed.

        Once it returns, the store knows the outcome. UnavailableError means that it does not.
        """
        # A sync of this ARC is already waiting, and will read the newest revision.
        if arc_id in self._next_in_line:
            return None
        turn = UPGRADE if lane is Lane.BACKGROUND else rdi
        self._next_in_line.add(arc_id)
        async with self._busy.setdefault(arc_id, asyncio.Lock()):
            self._next_in_line.discard(arc_id)
            async with (self._small_jobs if lane is Lane.SMALL else self._large_jobs).hold(turn):
                expires = time.monotonic() + JOB_LIFETIME.total_seconds()
                job = await self._job_of(arc_id, lane)
                if job is None:
                    return None
                report = await self._attempt(job, lane, turn, expires)
            del job  # Its crate may be huge.
            if lane is Lane.SMALL:
                await self._reports.submit(report)
            # Few large jobs run at once, so waiting to batch their reports would idle the workers.
            else:
                await self._record([report])
        return report.seconds if isinstance(report, SyncRetry) else None

    def pauses(self) -> list[Pause]:
        if self._store_fault:
            return [Pause(f"gitsync cannot use the store: {self._store_fault}")]
        return self._watchdog.pauses() + self._backend.pauses()

    async def _attempt(
        self, job: SyncJob, lane: Lane, turn: str, expires: float
    ) -> SyncReport | SyncRetry:
        wait = backoff(self._retry_seconds / 2, job.attempts + 1)
        try:
            with self._publisher.expecting(job):
                return await self._carry_out(job, lane, turn, expires)
        except UnavailableError as fault:
            reason = str(fault)
            if pause := self._backend.pause(turn):
                wait += pause
            else:
                log.warning("The sync must wait: %s", fault)
            if isinstance(fault, TransientError):
                wait = max(wait, fault.retry_after)
        except Exception:
            log.exception("The sync failed, and will be tried again")
            reason = "gitsync met an unexpected error. Its log has the details."
        return SyncRetry(job.arc_id, job.ticket, reason, wait)

    async def _carry_out(self, job: SyncJob, lane: Lane, turn: str, expires: float) -> SyncReport:
        loop = asyncio.get_running_loop()

        def unless_outdated(work: Callable[[], SyncReport]) -> SyncReport:
            """Checks for an erasure in the backend's thread, as a job may wait long for one."""
            if time.monotonic() > expires:
                asking = asyncio.run_coroutine_threadsafe(self._store.get(job.arc_id), loop)
                if asking.result().outdates(job):
                    raise TransientError("An erasure has overtaken this sync.")
            return work()

        def is_newest() -> bool:
            owed = asyncio.run_coroutine_threadsafe(self._job_of(job.arc_id, lane), loop).result()
            return owed is not None and owed.ticket == job.ticket

        def run(work: Callable[[], SyncReport], *, proves: bool = True) -> Awaitable[SyncReport]:
            guarded = partial(unless_outdated, work)
            return self._backend.run(turn, guarded, proves=proves, counts=not job.attempts)

        def announce_deletion(project_id: str) -> None:
            """GitLab answers alike for a deleted project and for one out of reach, so the store
            must know beforehand that we deleted it."""
            note = SyncRetry(job.arc_id, job.ticket, "", 0, deleting=project_id)
            asyncio.run_coroutine_threadsafe(self._record([note]), loop).result()

        if job.erased:
            return await run(partial(self._publisher.remove, job, announce_deletion), proves=False)
        try:
            content = await self._convert(job, turn)
        except ConversionError as error:
            return await run(partial(self._publisher.give_up, job, str(error)), proves=False)
        return await run(partial(self._publisher.publish, job, content, is_newest))

    async def _convert(self, job: SyncJob, turn: str) -> Content:
        size = max(job.size, len(job.crate))
        workers = self._large_workers if size > LARGE_CRATE else self._small_workers
        async with workers.hold(turn, 1 + size // _BYTES_PER_WORKER):
            self._backend.require_open(turn)
            if size > HUGE_BYTES:
                release_free_memory()
            return await self._quarantine.convert(job)

    async def _job_of(self, arc_id: str, lane: Lane) -> SyncJob | None:
        if lane is Lane.SMALL:
            return await self._reads.submit(arc_id)
        return (await self._read([arc_id]))[0]

    async def _read(self, arc_ids: list[str]) -> list[SyncJob | None]:
        with self._using_store():
            found = {job.arc_id: job for job in await self._store.read(arc_ids)}
        return [found.get(arc_id) for arc_id in arc_ids]

    async def _record(self, reports: list[SyncReport | SyncRetry]) -> None:
        with self._using_store():
            await self._store.record(reports)

    async def _record_and_gather(self, reports: list[SyncReport | SyncRetry]) -> list[None]:
        await self._record(reports)
        # More reports are coming. Let them gather, since ingest's cost is per call.
        if len(self._busy) > len(reports):
            await asyncio.sleep(_GATHER_SECONDS)
        return [None] * len(reports)

    @contextmanager
    def _using_store(self) -> Iterator[None]:
        try:
            with self._watchdog.watching():
                yield
        except UnavailableError as fault:
            self._store_fault = str(fault)
            raise
        self._store_fault = ""
