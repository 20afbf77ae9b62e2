"""Writes out the catalogs that are owed. What is owed follows from stored facts alone, so that
neither a crash nor an outage of the target can lose it."""

import hashlib
import logging
from collections.abc import AsyncIterator
from datetime import timedelta

import msgspec

from arcdock.harvest.catalog.ports import Publication, Publications, Target
from arcdock.harvest.catalog.use_cases.catalogs import Catalog, Catalogs
from arcdock.harvest.harvests.model.harvest import Harvest, HarvestStatus, Section
from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ArcdockError
from arcdock.outputs.catalog import FORMAT, MEDIA_TYPE, CatalogState

log = logging.getLogger(__name__)

# Harvests are listed by their start, and an earlier one may end, or be approved, later.
_HARVESTS_WATCHED = 20
_WHILE_SYNCS_RUN = timedelta(minutes=10)


class Publishing:
    def __init__(
        self,
        catalogs: Catalogs,
        harvests: HarvestIndex,
        publications: Publications,
        target: Target,
        clock: Clock,
    ) -> None:
        self._catalogs = catalogs
        self._harvests = harvests
        self._publications = publications
        self._target = target
        self._clock = clock

    async def run(self) -> None:
        """One RDI's failure holds up no other."""
        for newest in await self._harvests.newest_of_each_rdi(None):
            about = {"rdi": newest.rdi}
            try:
                await self._publish_if_owed(newest.rdi)
            except ArcdockError as error:
                log.warning("The catalog must wait: %s (%s)", error, error.__cause__, extra=about)
            except Exception:
                log.exception("The catalog could not be published", extra=about)

    async def owe(self, rdi: str) -> None:
        """Has it published again, though no harvest has ended."""
        owed = Publication("", self._clock(), "", None, 0, 0)
        await self._publications.change(_key(rdi), lambda _: Edit(None, owed))

    async def is_owed(self, rdi: str) -> bool:
        """Whether it has not been published since the last call of `owe`."""
        last = await self._publications.get(_key(rdi))
        return bool(last and not last.occasion and await self._settled(rdi))

    async def _settled(self, rdi: str) -> list[Harvest]:
        completed = await self._harvests.newest(
            frozenset({rdi}), HarvestStatus.COMPLETED, 0, _HARVESTS_WATCHED
        )
        return [harvest for harvest in completed if harvest.is_settled]

    async def _publish_if_owed(self, rdi: str) -> None:
        if not (settled := await self._settled(rdi)):
            return
        occasion = self._occasion(settled)
        key = _key(rdi)
        last = await self._publications.get(key)
        done = last if last and last.occasion == occasion else None
        if done and done.linked == done.datasets:
            return
        catalog = await self._catalogs.current(OPERATOR, rdi)
        if done and not self._has_new_links(done, catalog.state):
            return
        harvest = max(settled, key=lambda one: one.completed_at or one.started_at)
        published = await self._publish(catalog, harvest, occasion, last)
        # If it became owed again meanwhile, it stays so.
        await self._publications.change(
            key, lambda now: Edit(None, published if now == last else None)
        )

    def _occasion(self, settled: list[Harvest]) -> str:
        harvests = [(harvest.harvest_id, harvest.is_held) for harvest in settled]
        return hashlib.sha256(repr((FORMAT, self._target.name, harvests)).encode()).hexdigest()

    def _has_new_links(self, last: Publication, state: CatalogState) -> bool:
        """Syncs end after their harvest does. Their links are added together, not one by one."""
        is_time = not state.awaited or self._clock() - last.at >= _WHILE_SYNCS_RUN
        return is_time and state.linked != last.linked

    async def _publish(
        self, catalog: Catalog, harvest: Harvest, occasion: str, last: Publication | None
    ) -> Publication:
        path = f"{harvest.rdi}.json"
        stamp = await self._target.stamp(path)
        await catalog.finish()
        sha256 = catalog.sha256.hexdigest()
        if not (last and stamp and (last.sha256, last.stamp) == (sha256, stamp)):
            await self._target.put(path, MEDIA_TYPE, catalog.pieces())
            stamp = await self._target.stamp(path)
            log.info("Published %d datasets", catalog.datasets, extra={"rdi": harvest.rdi})
        await self._target.put(f"statistics/{path}", "application/json", _summary(catalog, harvest))
        return Publication(occasion, self._clock(), sha256, stamp, catalog.datasets, catalog.linked)


def _key(rdi: str) -> str:
    return f"catalog:{rdi}"


async def _summary(catalog: Catalog, harvest: Harvest) -> AsyncIterator[bytes]:
    counts = {part.value: harvest.report.count(part) for part in Section if harvest.report}
    summary = {
        "rdi": harvest.rdi,
        "datasets": catalog.datasets,
        "datasets_with_repository": catalog.linked,
        "bytes": catalog.size,
        "sha256": catalog.sha256.hexdigest(),
        "last_harvest": {
            "harvest_id": harvest.harvest_id,
            "started_at": harvest.started_at,
            "completed_at": harvest.completed_at,
            "partial": harvest.partial,
            "removals_held": harvest.is_held,
            **counts,
        },
    }
    yield msgspec.json.format(msgspec.json.encode(summary)) + b"\n"
