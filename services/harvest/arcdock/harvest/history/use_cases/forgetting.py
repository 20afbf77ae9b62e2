"""What each replica of harvest does for an erasure: reports, catalogs and events."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from arcdock.contracts.purging import Batch, Files, Step, clearing, outlasting_work
from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.harvest.history.model import by_rdi
from arcdock.harvest.history.ports import Eraser, RenewCatalog
from arcdock.kernel.errors import UnavailableError


@dataclass
class Forgetting:
    _index: HarvestIndex
    _reports: Eraser
    _events: Eraser
    _renew_catalog: RenewCatalog
    # Whether an RDI's catalog has yet to be published anew.
    _is_catalog_owed: Callable[[str], Awaitable[bool]]

    def steps(self, databases: Sequence[Files]) -> list[Step]:
        """Reports are cleaned at once, and again after any work that was under way has ended."""
        reports = Step("Its name to be taken out of reports", self._erase_stored)
        return [
            reports,
            Step("Its events to be deleted from NATS", self._try_to_erase_events),
            outlasting_work(),
            Step("A harvest's report to be stored", self._require_reports),
            reports,
            *clearing(databases),
            Step("Its events to be deleted from NATS", self._erase_events),
            Step("The catalog to be published without it", self._require_catalogs),
        ]

    async def _erase_stored(self, batch: Batch) -> None:
        for erased in by_rdi(batch.erasures):
            await self._renew_catalog(erased.rdi)
            await self._reports.erase(erased)

    async def _try_to_erase_events(self, batch: Batch) -> None:
        # An outage of NATS must not hold up the other steps. A later step insists.
        with suppress(UnavailableError):
            await self._erase_events(batch)

    async def _erase_events(self, batch: Batch) -> None:
        for erased in by_rdi(batch.erasures):
            await self._events.erase(erased)

    async def _require_reports(self, batch: Batch) -> None:
        """A report that is being derived may hold names that it read before the erasure."""
        rdis = {one.rdi for one in batch.erasures}
        for harvest in await self._index.unsettled():
            if harvest.rdi in rdis and harvest.completed_at and not harvest.report:
                raise UnavailableError(f"It is that of {harvest.harvest_id}.")

    async def _require_catalogs(self, batch: Batch) -> None:
        for erased in by_rdi(batch.erasures):
            if await self._is_catalog_owed(erased.rdi):
                raise UnavailableError("If that fails, `arcdock status` tells why.")
