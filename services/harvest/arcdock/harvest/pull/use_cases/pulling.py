"""One turn of an RDI's sources: an ordinary harvest, which the service sends to itself."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from functools import partial

import tenacity
from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.harvest.harvests.model.harvest import HarvestStatus
from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.opening import Opening
from arcdock.harvest.harvests.use_cases.submitting import Submitting
from arcdock.harvest.pull.ports import StartPull
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import HarvestEndedError, UnavailableError
from arcdock.sources.pull.results import CLIENT_ID, Found, Summary
from arcdock.sources.site import Site

log = logging.getLogger(__name__)

_BATCH_ITEMS = 100
_BATCH_BYTES = 2 << 20
_BATCH_SECONDS = 2
_OUTAGE_SECONDS = 300


class Pulling:
    def __init__(
        self,
        start: StartPull,
        harvests: HarvestIndex,
        opening: Opening,
        submitting: Submitting,
        ending: Ending,
    ) -> None:
        self._start = start
        self._harvests = harvests
        self._opening = opening
        self._submitting = submitting
        self._ending = ending

    async def run(self, rdi: str, sites: Sequence[Site]) -> None:
        """The caller must hold the RDI's turn."""
        caller = Caller(CLIENT_ID, frozenset({rdi}))
        await self._fail_interrupted(rdi)
        key, summary = uuid.uuid4().hex, Summary(rdi)
        harvest = await patiently(partial(self._opening.open, caller, rdi, idempotency_key=key))
        submit = partial(self._submitting.submit, caller, harvest.harvest_id, brief=True)
        try:
            async with aclosing(self._start(rdi, sites, summary)) as found:
                async for batch in _batches(found):
                    await patiently(partial(submit, batch))
            end = partial(self._ending.end, caller, harvest.harvest_id)
            await patiently(partial(end, **summary.ending()._asdict()))
            counts = summary.datasets, summary.without_dataset
            log.info("Pulled %d datasets; %d records had none", *counts, extra={"rdi": rdi})
        except HarvestEndedError:
            log.info("The pull stops, as its harvest was ended", extra={"rdi": rdi})

    async def _fail_interrupted(self, rdi: str) -> None:
        for harvest in await self._harvests.unsettled():
            if (harvest.rdi, harvest.client_id, harvest.ending) == (rdi, CLIENT_ID, None):
                note = "The pull was interrupted, and began again as a new harvest."
                closed = await self._ending.close(harvest.harvest_id, HarvestStatus.FAILED, note)
                await self._ending.settle(closed)


async def patiently[R](call: Callable[[], Awaitable[R]]) -> R:
    """Retries while the store or ingest is down, so that a short outage costs no new crawl."""
    retrying = tenacity.AsyncRetrying(
        sleep=asyncio.sleep,
        retry=tenacity.retry_if_exception_type(UnavailableError),
        wait=tenacity.wait_exponential(0.2, max=10),
        stop=tenacity.stop_after_delay(_OUTAGE_SECONDS),
        reraise=True,
    )
    return await retrying(call)


async def _batches(found: AsyncIterator[Found | None]) -> AsyncIterator[list[Submission]]:
    """A batch may be empty: sending it shows whether the harvest was cancelled meanwhile."""
    batch: list[Submission] = []
    size, due = 0, time.monotonic() + _BATCH_SECONDS
    async for one in found:
        if one:
            batch.append(replace(one.submission, location=one.url))
            size += len(one.submission.crate)
        if len(batch) >= _BATCH_ITEMS or size >= _BATCH_BYTES or time.monotonic() >= due:
            yield batch
            batch, size, due = [], 0, time.monotonic() + _BATCH_SECONDS
    if batch:
        yield batch
