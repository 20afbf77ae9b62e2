"""The harvest service's part of each erasure: reports, catalogs and events."""

from collections import defaultdict
from dataclasses import dataclass, field

from arcdock.harvest.history.model import ErasedArcs
from arcdock.harvest.history.ports import ArcHistory, Eraser, RenewCatalog, ReportEraser
from arcdock.harvest.ports import HarvestIndex
from arcdock.kernel.clock import Clock
from arcdock.kernel.history import JOB_LIFETIME, OwedErasure


@dataclass
class Forgetting:
    """Each replica does it, since each keeps a catalog. It is done at once, and again when what
    was under way at the erasure has been stored. Only then does ingest stop asking for it."""

    _arcs: ArcHistory
    _index: HarvestIndex
    _reports: ReportEraser
    _events: Eraser
    _renew_catalog: RenewCatalog
    _clock: Clock
    _begun: set[OwedErasure] = field(default_factory=set)

    async def run(self) -> None:
        owed = await self._arcs.owed_erasures()
        self._begun &= set(owed)
        by_rdi = defaultdict(list)
        for erasure in owed:
            by_rdi[erasure.rdi].append(erasure)
        for rdi, erasures in by_rdi.items():
            last = await self._due_for_the_last_time(rdi, erasures)
            if last or not self._begun.issuperset(erasures):
                erased = ErasedArcs(rdi, frozenset(erasure.arc_id for erasure in erasures))
                await self._renew_catalog(rdi)
                await self._reports.erase(erased)
                self._begun.update(erasures)
                await self._events.erase(erased)
            if last:
                await self._reports.compact()
                await self._arcs.cleared(last)

    async def _due_for_the_last_time(
        self, rdi: str, erasures: list[OwedErasure]
    ) -> list[OwedErasure]:
        """A report that is being derived may hold names that it read before."""
        closing = [
            harvest.completed_at
            for harvest in await self._index.unsettled()
            if harvest.rdi == rdi and harvest.completed_at and not harvest.report
        ]
        before = min([self._clock(), *closing]) - JOB_LIFETIME
        return [erasure for erasure in erasures if erasure.at < before]
