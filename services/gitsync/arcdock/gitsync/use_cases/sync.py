"""Settles whatever an ARC is owed: reads its job, converts, pushes and reports."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from weakref import WeakValueDictionary

from arcdock.convert.result import ConversionError
from arcdock.convert.verdict import Converter
from arcdock.gitsync.model import LARGE_BYTES, SyncJob, SyncReport
from arcdock.gitsync.ports import SyncJobs
from arcdock.gitsync.use_cases.backend import ENDLESS, Backend
from arcdock.gitsync.use_cases.publish import Publisher
from arcdock.kernel.admission import FairSemaphore
from arcdock.kernel.batching import Batcher

_SMALL_JOBS_HELD = 384
_GATHER_SECONDS = 0.1
# Converting takes about ten times a crate's size, so a huge one counts for several workers.
_BYTES_PER_WORKER = 16 << 20


class _Lane:
    """Crates of one size. RDIs take turns, so a backlog holds up no other RDI's upload."""

    def __init__(self, jobs: SyncJobs, *, held: int, workers: int, read_at_once: int) -> None:
        self._jobs = jobs
        self.memory = FairSemaphore(held, patience=ENDLESS)
        self.workers = FairSemaphore(workers, patience=ENDLESS)
        self.reads = Batcher(self._read, max_items=read_at_once, parallel=2)

    async def _read(self, arc_ids: list[str]) -> list[SyncJob | None]:
        found = {job.arc_id: job for job in await self._jobs.read(arc_ids)}
        return [found.get(arc_id) for arc_id in arc_ids]


class _Reports:
    """A report waits a moment for those still being worked on: the store pays by the call."""

    def __init__(self, jobs: SyncJobs) -> None:
        self._jobs = jobs
        self._batcher = Batcher(self._record)
        self._coming = 0
        self._departure: asyncio.Event | None = None

    @contextmanager
    def expected(self) -> Iterator[None]:
        self._coming += 1
        try:
            yield
        finally:
            self._coming -= 1
            if not self._coming and self._departure:
                self._departure.set()

    async def record(self, report: SyncReport) -> None:
        if self._coming:
            if self._departure is None or self._departure.is_set():
                self._departure = asyncio.Event()
                asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._departure.set)
            await self._departure.wait()
        await self._batcher.submit(report)

    async def _record(self, reports: list[SyncReport]) -> list[None]:
        await self._jobs.record(reports)
        return [None] * len(reports)


class Syncer:
    def __init__(
        self,
        jobs: SyncJobs,
        converter: Converter,
        publisher: Publisher,
        backend: Backend,
        *,
        workers: int,
    ) -> None:
        self._converter = converter
        self._publisher = publisher
        self._backend = backend
        self._small = _Lane(jobs, held=_SMALL_JOBS_HELD, workers=workers, read_at_once=128)
        self._large = _Lane(jobs, held=2 * workers, workers=workers, read_at_once=1)
        self._reports = _Reports(jobs)
        self._busy: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def sync(self, arc_id: str, rdi: str, *, large: bool) -> None:
        """Once it returns, the store knows the outcome. UnavailableError means: try again."""
        lane = self._large if large else self._small
        async with self._busy.setdefault(arc_id, asyncio.Lock()):
            with self._reports.expected():
                async with lane.memory.hold(rdi, 1):
                    job = await lane.reads.submit(arc_id)
                    report = await self._carry_out(job) if job else None
            if report:
                await self._reports.record(report)

    async def _carry_out(self, job: SyncJob) -> SyncReport:
        lane = self._large if len(job.crate) > LARGE_BYTES else self._small
        try:
            async with lane.workers.hold(job.rdi, 1 + len(job.crate) // _BYTES_PER_WORKER):
                self._backend.require_open()
                content = await self._converter.convert(job.crate)
        except ConversionError as error:
            give_up = partial(self._publisher.give_up, job, str(error))
            return await self._backend.run(job.rdi, give_up, proves=False)
        return await self._backend.run(job.rdi, partial(self._publisher.publish, job, content))
