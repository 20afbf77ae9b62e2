"""Which ARCs a harvest did not bring, and how its hold on their removal stands now."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import replace

from arcdock.contracts.counts import HarvestedQuery, UnseenQuery
from arcdock.harvest.harvests.model.harvest import Harvest, RemovalState
from arcdock.harvest.harvests.ports import Arcs, HarvestIndex, Rejections


@dataclass
class Absences:
    _index: HarvestIndex
    _arcs: Arcs
    _rejections: Rejections

    async def unseen(
        self, harvest: Harvest, status: str = "ACTIVE", after: str = ""
    ) -> AsyncIterator[list[str]]:
        """The ARCs that have been neither sent nor rejected since the harvest began, in order."""
        query = UnseenQuery(harvest.rdi, harvest.harvest_id, harvest.started_at, status, after)
        async for identifiers in in_pages(self._arcs.unseen, query):
            yield await self.without_rejected(harvest, identifiers)

    async def without_rejected(self, harvest: Harvest, identifiers: list[str]) -> list[str]:
        """Drops the ARCs rejected in this harvest or an overlapping one: they count as seen."""
        others = await self._index.overlapping(harvest.rdi, harvest.started_at)
        rejected = await self._rejections.among(identifiers, harvest, others)
        return [identifier for identifier in identifiers if identifier not in rejected]

    async def held(self, harvest: Harvest, after: str = "") -> AsyncGenerator[list[str]]:
        """The ARCs that approving the harvest's removals would mark as missing now."""
        if not harvest.is_held:
            return
        full = await self._index.newest_of_each_rdi(frozenset({harvest.rdi}), full_only=True)
        if not any(other.started_at > harvest.started_at for other in full):
            async for identifiers in self.unseen(harvest, after=after):
                yield identifiers

    async def current(self, harvest: Harvest) -> Harvest:
        """The harvest, with its hold as it stands now."""
        if not harvest.is_held:
            return harvest
        count = sum([len(identifiers) async for identifiers in self.held(harvest)])
        state = RemovalState.HELD if count else RemovalState.SETTLED
        return harvest.with_removals(state=state, count=count)


async def in_pages[Q: (HarvestedQuery, UnseenQuery)](
    fetch: Callable[[Q], Awaitable[list[str]]], query: Q
) -> AsyncIterator[list[str]]:
    while identifiers := await fetch(query):
        yield identifiers
        if len(identifiers) < query.limit:
            return
        query = replace(query, after=identifiers[-1])
