"""Writes the catalogs that are owed to one target.

What is owed follows from stored facts alone, so neither a crash nor an outage can lose it.
"""

import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from arcdock.harvest.catalog.model import Publication, Stalled
from arcdock.harvest.catalog.ports import Publications, Target
from arcdock.harvest.catalog.use_cases.catalogs import Catalog, Catalogs
from arcdock.harvest.harvests.model.harvest import Harvest, HarvestStatus, Section
from arcdock.harvest.harvests.ports import HarvestIndex
from arcdock.kernel.caller import OPERATOR
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import ArcdockError, UnavailableError
from arcdock.kernel.rdis import KnownRdis
from arcdock.outputs.catalog import FORMAT, MEDIA_TYPE, CatalogState, Edition, Profile

log = logging.getLogger(__name__)

# Several harvests are watched, since one that began earlier may end, or be approved, later.
_HARVESTS_WATCHED = 20
_WHILE_SYNCS_RUN = timedelta(minutes=10)
# Special values of `Publication.occasion`: owed whatever the harvests, and never written.
_OWED, _NEVER = "", "never"


@dataclass
class Publishing:
    _catalogs: Catalogs
    _harvests: HarvestIndex
    _publications: Publications
    _target: Target
    _rdis: KnownRdis
    _clock: Clock
    # A catalog in a profile links to no repository, and has no statistics beside it.
    _profile: Profile | None = None

    async def run(self) -> None:
        """One RDI's failure holds up no other."""
        for newest in await self._harvests.newest_of_each_rdi(None):
            rdi, failure = newest.rdi, "Harvest's log tells why."
            try:
                await self._publish_if_owed(rdi)
                continue
            except ArcdockError as error:
                cause = error.__cause__
                log.warning("The catalog must wait: %s (%s)", error, cause, extra={"rdi": rdi})
                # Any other error may name an ARC, whose erasure would not reach the stored text.
                failure = str(error) if isinstance(error, UnavailableError) else failure
            except Exception:
                log.exception("The catalog could not be published", extra={"rdi": rdi})
            with suppress(UnavailableError):
                await self._note_failure(rdi, failure)

    async def owe(self, rdi: str) -> None:
        """Has the catalog published again, though no harvest has ended."""

        def owed(last: Publication | None) -> Edit[Publication, None]:
            return Edit(None, replace(last or self._unwritten(), occasion=_OWED, at=self._clock()))

        await self._publications.change(self._key(rdi), owed)

    async def is_owed(self, rdi: str) -> bool:
        """Whether the catalog has not been published since the last call of `owe`."""
        last = await self._publications.get(self._key(rdi))
        return bool(last and last.occasion == _OWED and await self._settled(rdi))

    async def stalled(self, rdi: str, after: timedelta) -> Stalled | None:
        """Why publishing fails, if every attempt has failed for at least that long."""
        last = await self._publications.get(self._key(rdi))
        if not (last and last.failing_since) or self._clock() - last.failing_since < after:
            return None
        return Stalled(self._profile, last.failing_since, last.failure)

    def _key(self, rdi: str) -> str:
        return f"{self._profile or 'catalog'}:{rdi}"

    def _unwritten(self) -> Publication:
        return Publication(_NEVER, self._clock(), "", None, 0, 0)

    async def _note_failure(self, rdi: str, failure: str) -> None:
        def noted(last: Publication | None) -> Edit[Publication, None]:
            if last and last.failure == failure:
                return Edit(None)
            last = last or self._unwritten()
            since = last.failing_since or self._clock()
            return Edit(None, replace(last, failing_since=since, failure=failure))

        await self._publications.change(self._key(rdi), noted)

    async def _settled(self, rdi: str) -> list[Harvest]:
        completed = await self._harvests.newest(
            frozenset({rdi}), HarvestStatus.COMPLETED, 0, _HARVESTS_WATCHED
        )
        return [harvest for harvest in completed if harvest.is_settled]

    async def _publish_if_owed(self, rdi: str) -> None:
        if not (settled := await self._settled(rdi)):
            return
        last = await self._publications.get(self._key(rdi))
        published = await self._published(rdi, settled, last)
        if published is None and last and last.failing_since:
            published = replace(last, failing_since=None, failure="")
        if published:
            # If `owe` was called meanwhile, its record stays, so that the catalog is written again.
            await self._publications.change(
                self._key(rdi), lambda now: Edit(None, published if now == last else None)
            )

    async def _published(
        self, rdi: str, settled: list[Harvest], last: Publication | None
    ) -> Publication | None:
        """Publishes the catalog if it is owed, and returns the new record. Otherwise None."""
        edition = Edition(self._rdis.get(rdi), self._profile)
        if edition.rdi.retired:
            # A retired RDI is not published, but an erasure must still reach its old file.
            if not (last and last.occasion == _OWED):
                return None
            if await self._target.stamp(f"{rdi}.json") is None:
                return self._unwritten()
        harvests = [(harvest.harvest_id, harvest.is_held) for harvest in settled]
        basis = (FORMAT, self._target.name, edition.mark, harvests)
        occasion = hashlib.sha256(repr(basis).encode()).hexdigest()
        done = last if last and last.occasion == occasion else None
        if done and (self._profile or done.linked == done.datasets):
            return None
        catalog = await self._catalogs.current(OPERATOR, rdi, self._profile)
        if done and not self._has_new_links(done, catalog.state):
            return None
        harvest = max(settled, key=lambda one: one.completed_at or one.started_at)
        return await self._publish(catalog, harvest, occasion, last)

    def _has_new_links(self, last: Publication, state: CatalogState) -> bool:
        """Whether to publish again for new repository links. They are gathered while syncs run."""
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
        if not self._profile:
            summary = _summary(catalog, harvest)
            await self._target.put(f"statistics/{path}", "application/json", summary)
        return Publication(occasion, self._clock(), sha256, stamp, catalog.datasets, catalog.linked)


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
