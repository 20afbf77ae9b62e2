"""The harvest service's part of each erasure: reports, catalogs and events."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from arcdock.contracts.history import JOB_LIFETIME, OwedErasure
from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.harvest.history.model import ErasedArcs
from arcdock.harvest.history.ports import ArcHistory, Eraser, RenewCatalog, ReportEraser
from arcdock.kernel.clock import Clock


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
        begun = _by_rdi(erasure for erasure in owed if erasure not in self._begun)
        for erased, erasures in begun:
            await self._erase_stored(erased)
            self._begun.update(erasures)
        # After those, so that an outage of NATS holds up no report, and has none read again.
        for erased, _ in begun:
            await self._events.erase(erased)
        for erased, erasures in _by_rdi(owed):
            if last := await self._due_for_the_last_time(erased.rdi, erasures):
                await self._events.erase(erased)
                await self._erase_stored(erased)
                await self._reports.compact()
                await self._arcs.cleared(last)

    async def _erase_stored(self, erased: ErasedArcs) -> None:
        await self._renew_catalog(erased.rdi)
        await self._reports.erase(erased)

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


def _by_rdi(owed: Iterable[OwedErasure]) -> list[tuple[ErasedArcs, list[OwedErasure]]]:
    grouped = defaultdict(list)
    for erasure in owed:
        grouped[erasure.rdi].append(erasure)
    return [
        (ErasedArcs(rdi, frozenset(erasure.arc_id for erasure in erasures)), erasures)
        for rdi, erasures in grouped.items()
    ]
