"""Works out what needs attention from how things stand, so an item goes when its cause does."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain

from msgspec.structs import replace

from arcdock.contracts.sync_faults import CAUSES_TRACKED, SyncFaults
from arcdock.harvest.attention.model import wording
from arcdock.harvest.attention.model.item import Item, Kind
from arcdock.harvest.attention.model.rhythm import missed_interval
from arcdock.harvest.attention.ports import Faults
from arcdock.harvest.harvests.model.harvest import Harvest, Rejection
from arcdock.harvest.harvests.ports import HarvestIndex, Rejections
from arcdock.harvest.harvests.use_cases.activity import Activity
from arcdock.harvest.harvests.use_cases.reading import RdiStatus
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.rdis import KnownRdis

_STARTS_CONSIDERED = 200


# Gives the items of one kind as things stand now. It gets the caller's RDIs, to save work: items
# of other RDIs are dropped anyway.
type Finder = Callable[[frozenset[str]], Awaitable[Iterable[Item | None]]]


@dataclass
class Finding:
    _index: HarvestIndex
    _rejections: Rejections
    _activity: Activity
    _faults: Faults
    # The pulled RDIs that are paused, or keep to their schedule.
    _on_schedule: Callable[[], Awaitable[set[str]]]
    _rdis: KnownRdis
    _clock: Clock
    harvest_stalled_after: timedelta
    sync_stalled_after: timedelta
    # Another feature adds a kind of item by appending its finder.
    finders: list[Finder] = field(default_factory=list)

    async def sync_faults(self) -> dict[str, SyncFaults]:
        found = await self._faults.of_syncs(self._clock() - self.sync_stalled_after)
        return {faults.rdi: faults for faults in found}

    async def items(
        self, caller: Caller, statuses: Sequence[RdiStatus], faults: Mapping[str, SyncFaults]
    ) -> list[Item]:
        """The items that the caller may see, dismissed or not."""
        rdis = frozenset(status.arcs.rdi for status in statuses)
        finders = (self._failed, self._stalled, self._fields_lost, self._rejected, *self.finders)
        found = await asyncio.gather(self._silent(statuses), *(find(rdis) for find in finders))
        items = chain(*found, map(_held, statuses), *map(self._of_syncs, faults.values()))
        order = list(Kind).index
        return sorted(
            (item for item in items if item and caller.owns(item.rdi) and self._matters(item)),
            key=lambda item: (order(item.kind), item.rdi, item.id),
        )

    def _matters(self, item: Item) -> bool:
        """A retired RDI needs no attention, except for its erasures, which were promised to
        someone.
        """
        return item.kind is Kind.ERASURE_STALLED or not self._rdis.get(item.rdi).retired

    async def rejections(self, rdi: str) -> list[Rejection]:
        """The latest rejection of each crate that has not been accepted since, newest first.

        It stops once it has more than CAUSES_TRACKED. Those from before the last full harvest do
        not count: their crates came again in it, or were left out.
        """
        full = await self._index.newest_of_each_rdi(frozenset({rdi}), full_only=True)
        since = full[0].started_at if full else None
        harvest_ids = await self._index.with_rejections(rdi, since)
        left: list[Rejection] = []
        async with aclosing(self._rejections.latest_of_each_crate(harvest_ids, since)) as pages:
            while len(left) <= CAUSES_TRACKED and (page := await anext(pages, None)):
                named = {each.identifier: each.at for each in page if each.identifier}
                still = await self._faults.still_rejected(rdi, named) if named else set()
                left += [each for each in page if not each.identifier or each.identifier in still]
        return left

    async def _rejected(self, rdis: frozenset[str]) -> Iterable[Item]:
        found = zip(rdis, await asyncio.gather(*map(self.rejections, rdis)), strict=True)
        return (wording.rejected(rdi, rejections) for rdi, rejections in found if rejections)

    async def _failed(self, rdis: frozenset[str]) -> Iterable[Item | None]:
        """Also checks the last full harvest: a later partial one does not make up for
        its failure."""
        last, nights = await asyncio.gather(
            self._index.last_ended_of_each_rdi(rdis),
            self._index.last_ended_of_each_rdi(rdis, opened_as_full=True),
        )
        last_ids = {harvest.harvest_id for harvest in last}
        return (
            wording.harvest_failed(harvest, harvest.report, is_last=harvest.harvest_id in last_ids)
            for harvest in (*last, *(each for each in nights if each.harvest_id not in last_ids))
            if harvest.report
        )

    async def _fields_lost(self, _: frozenset[str]) -> Iterable[Item]:
        """A large loss stays an item until the last of its ARCs has the property again."""
        lasting = {(one.harvest_id, one.property): one.arcs for one in await self._faults.losses()}
        items = []
        for harvest in await self._index.with_large_losses({id for id, _ in lasting}):
            left = [
                replace(loss, arcs=arcs)
                for loss in harvest.large_losses
                if (arcs := lasting.get((harvest.harvest_id, loss.property)))
            ]
            if left:
                items.append(wording.fields_lost(harvest, left))
        return items

    async def _stalled(self, rdis: frozenset[str]) -> Iterable[Item]:
        limit = self.harvest_stalled_after
        return [
            wording.harvest_stalled(harvest, limit)
            for harvest in await self._index.unsettled()
            if harvest.rdi in rdis and not harvest.ending
            if await self._activity.is_idle(harvest, limit)
        ]

    async def _silent(self, statuses: Sequence[RdiStatus]) -> Iterable[Item | None]:
        async def silence_after(last: Harvest) -> Item | None:
            starts = await self._index.starts(last.rdi, _STARTS_CONSIDERED)
            usual = missed_interval(starts, self._clock())
            return wording.rdi_silent(last, usual) if usual else None

        on_schedule = await self._on_schedule()
        newest = [status.last_harvest[0] for status in statuses if status.last_harvest]
        return await asyncio.gather(
            *(silence_after(last) for last in newest if last.ending and last.rdi not in on_schedule)
        )

    def _of_syncs(self, faults: SyncFaults) -> Iterator[Item]:
        if faults.ahead or faults.lost:
            yield wording.store_restored(faults)
        if faults.erasures_stalled:
            yield wording.erasure_stalled(faults, self.sync_stalled_after)
        if faults.latest and faults.failed > faults.ahead:
            yield wording.sync_failed(faults, faults.latest)
        if faults.stalled:
            yield wording.sync_stalled(faults, self.sync_stalled_after)


def _held(status: RdiStatus) -> Item | None:
    harvest = status.held_harvest[0] if status.held_harvest else None
    if not (harvest and harvest.removals):
        return None
    return wording.removals_held(harvest, harvest.removals)
