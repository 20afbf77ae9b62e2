"""Settles whatever an ARC is owed: reads its job, converts, pushes and reports."""

import asyncio
from functools import partial
from weakref import WeakValueDictionary

from arcdock.convert.result import ConversionError
from arcdock.convert.verdict import Converter
from arcdock.gitsync.model import SyncJob
from arcdock.gitsync.ports import Store
from arcdock.gitsync.use_cases.backend import NO_TIMEOUT, Backend
from arcdock.gitsync.use_cases.publish import Publisher
from arcdock.kernel.admission import FairSemaphore
from arcdock.kernel.batching import Batcher
from arcdock.kernel.syncs import LARGE_CRATE, SyncReport

_SMALL_JOBS_HELD = 384
_GATHER_SECONDS = 0.1
# Converting takes about ten times a crate's size, so a huge one counts for several workers.
_BYTES_PER_WORKER = 16 << 20


class _Lane:
    """Crates of one size. RDIs take turns, so a backlog holds up no other RDI's upload."""

    def __init__(self, store: Store, *, held: int, workers: int, read_at_once: int) -> None:
        self._store = store
        self.held = FairSemaphore(held, patience=NO_TIMEOUT)
        self.workers = FairSemaphore(workers, patience=NO_TIMEOUT)
        self.reads = Batcher(self._read, max_items=read_at_once, parallel=2)

    async def _read(self, arc_ids: list[str]) -> list[SyncJob | None]:
        found = {job.arc_id: job for job in await self._store.read(arc_ids)}
        return [found.get(arc_id) for arc_id in arc_ids]


class Syncer:
    def __init__(
        self,
        store: Store,
        converter: Converter,
        publisher: Publisher,
        backend: Backend,
        *,
        workers: int,
    ) -> None:
        self._store = store
        self._converter = converter
        self._publisher = publisher
        self._backend = backend
        self._small = _Lane(store, held=_SMALL_JOBS_HELD, workers=workers, read_at_once=128)
        self._large = _Lane(store, held=2 * workers, workers=workers, read_at_once=1)
        self._reports = Batcher(self._record)
        self._busy: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def sync(self, arc_id: str, rdi: str, *, large: bool) -> None:
        """Once it returns, the store knows the outcome. UnavailableError means: try again."""
        lane = self._large if large else self._small
        async with self._busy.setdefault(arc_id, asyncio.Lock()):
            async with lane.held.hold(rdi, 1):
                job = await lane.reads.submit(arc_id)
                report = await self._carry_out(job) if job else None
            if report:
                await self._reports.submit(report)

    async def _record(self, reports: list[SyncReport]) -> list[None]:
        await self._store.record(reports)
        if len(self._busy) > len(reports):  # More are coming, and the store pays by the call.
            await asyncio.sleep(_GATHER_SECONDS)
        return [None] * len(reports)

    async def _carry_out(self, job: SyncJob) -> SyncReport:
        lane = self._large if len(job.crate) > LARGE_CRATE else self._small
        try:
            async with lane.workers.hold(job.rdi, 1 + len(job.crate) // _BYTES_PER_WORKER):
                self._backend.require_open()
                content = await self._converter.convert(job.crate)
        except ConversionError as error:
            give_up = partial(self._publisher.give_up, job, str(error))
            return await self._backend.run(job.rdi, give_up, proves=False)
        return await self._backend.run(job.rdi, partial(self._publisher.publish, job, content))
