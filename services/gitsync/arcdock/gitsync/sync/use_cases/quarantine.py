"""Finds the crate whose conversion gets gitsync killed, as when its container runs out of memory.

A killed process reports nothing, so a suspect crate is converted alone, and the store is told
beforehand. A crate is suspect only if its sync was owed before this process began, and it needs
much memory.
"""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from arcdock.contracts.syncs import SyncRetry
from arcdock.convert.blobs import Content
from arcdock.convert.result import ConversionError
from arcdock.convert.verdict import Converter
from arcdock.gitsync.sync.model import SyncJob
from arcdock.gitsync.sync.ports import Store
from arcdock.kernel.errors import UnavailableError

# A conversion that fits into this much memory cannot be what got gitsync killed.
_HARMLESS_MB = 64
_KILLS = 3
_LEASE_FACTOR = 10
_RENEWALS_PER_LEASE = 4


class Quarantine:
    def __init__(self, converter: Converter, store: Store, retry_seconds: float) -> None:
        self._converter = converter
        self._store = store
        self._lease_seconds = retry_seconds * _LEASE_FACTOR
        self._started = datetime.now(UTC)
        self._alone = asyncio.Lock()
        self._unbounded = 0
        self._one_ended = asyncio.Event()

    async def convert(self, job: SyncJob) -> Content:
        if job.lone_tries >= _KILLS:
            raise ConversionError(
                "Converting the crate probably needs more memory than gitsync has: "
                f"gitsync was killed {job.lone_tries} times in a row while it converted this one."
            )
        if not job.lone_tries:
            is_suspect = job.owed_since is not None and job.owed_since < self._started
            if not (is_suspect or self._alone.locked()):
                return await self._beside_others(job)
            with suppress(ConversionError):  # Want of memory can look like any other failure.
                return await self._convert(job, _HARMLESS_MB)
        async with self._alone:
            while self._unbounded:
                self._one_ended.clear()
                await self._one_ended.wait()
            return await self._on_record(job)

    async def _beside_others(self, job: SyncJob) -> Content:
        self._unbounded += 1
        try:
            return await self._convert(job)
        finally:
            self._unbounded -= 1
            self._one_ended.set()

    async def _on_record(self, job: SyncJob) -> Content:
        """Converts while the store has a record of the try, which remains if gitsync is killed.

        The record is renewed like a lease, so that no other replica tries too and counts a kill.
        """
        reason = "The crate is converted alone, in case it was what stopped gitsync."
        begun = SyncRetry(job.arc_id, job.ticket, reason, self._lease_seconds, job.lone_tries + 1)
        await self._store.record([begun])
        conversion = asyncio.ensure_future(self._convert(job))
        try:
            while True:
                await asyncio.wait([conversion], timeout=self._lease_seconds / _RENEWALS_PER_LEASE)
                ended = conversion.done()
                note = SyncRetry(job.arc_id, job.ticket, "", 0) if ended else begun
                # A lost note does no harm, since the sync's report resets the count too.
                with suppress(UnavailableError):
                    await self._store.record([note])
                if ended:
                    return conversion.result()
        finally:
            conversion.cancel()

    async def _convert(self, job: SyncJob, memory_mb: int = 0) -> Content:
        unpacked_size = job.size if job.packed else 0
        return await self._converter.convert(
            job.crate, job.rdi, unpacked_size, memory_mb, job.corrections
        )
