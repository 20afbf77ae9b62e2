"""Compares the store with the list of repositories. It reads no crate and no repository."""

import logging
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import batched

from arcdock.contracts.syncs import ListedRepository
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import ArcFilter, ArcIndex
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.comparison import model
from arcdock.ingest.comparison.ports import Listing, OwnersOf
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.rdis import KnownRdis
from arcdock.kernel.shares import are_many

log = logging.getLogger(__name__)

_PAGE = 200
# However large the store is, no more repositories than these are made anew unasked.
_MOST_UNASKED = 100


@dataclass
class Comparing:
    """Syncs the ARCs whose repositories are gone. If many are, it holds them for an operator.

    A project that the listing merely skipped is safe, since a sync looks it up itself. But projects
    that have moved out of the token's sight would each be made a second time.
    """

    _listing: Listing
    _owners_of: OwnersOf
    _index: ArcIndex
    _outbox: Outbox
    _rdis: KnownRdis
    _clock: Clock

    async def compare(self, caller: Caller) -> model.Comparison:
        caller.require_operator()
        began, done = self._clock(), model.Comparison()
        listed: set[int] = set()
        await self._read_listing(listed, done)
        missing, holds = await self._missing(listed, began)
        if missing and holds:  # A deletion shifts GitLab's pages, so a listing can be short.
            await self._read_listing(listed, done)
            missing, holds = await self._missing(listed, began)
        step = partial(model.vanished, began=began, at=self._clock(), holds=holds)
        count = 0
        for arc_ids in batched(missing, _PAGE):
            count += len(await self._outbox.apply((arc_id, step) for arc_id in arc_ids))
        done.held, done.vanished = (count, 0) if holds else (0, count)
        log.log(logging.WARNING if count else logging.INFO, "Repositories compared: %s", done)
        return done

    async def _read_listing(self, listed: set[int], done: model.Comparison) -> None:
        """Adds the ARCs that have a repository to `listed`, and mends those that need it."""
        async for page in self._listing():
            pairs = list(model.paired(await self._owners_of(page), page))
            listed.update(_key_of(arc) for arc, _ in pairs)
            step = partial(model.synced_again, at=self._clock())
            steps = ((arc.arc_id, step) for arc, found in pairs if self._needs_sync(arc, found))
            done.mended += len(await self._outbox.apply(steps))

    def _needs_sync(self, arc: Arc, found: ListedRepository) -> bool:
        rdi = self._rdis.get(arc.rdi)
        has_other_visibility = found.visibility and rdi.sets_other_visibility(found.visibility)
        return not rdi.retired and bool(has_other_visibility or model.is_held(arc))

    async def _missing(self, listed: set[int], began: datetime) -> tuple[list[str], bool]:
        """The ids of the ARCs that have newly lost their repositories, and whether to hold them.

        Those that are held already count too, so that a hold does not leak a few each day.
        """
        missing: list[str] = []
        expected: Counter[str] = Counter()
        absent: Counter[str] = Counter()
        async for arc in self._arcs_in_service():
            is_synced = model.was_synced_before(arc, began)
            if is_synced or model.is_held(arc):
                expected[arc.rdi] += 1
                if _key_of(arc) not in listed:
                    absent[arc.rdi] += 1
                    missing += [arc.arc_id] * is_synced
        in_one_rdi = any(are_many(count, expected[rdi]) for rdi, count in absent.items())
        in_all = absent.total() > _MOST_UNASKED or are_many(absent.total(), expected.total())
        return missing, in_one_rdi or in_all

    async def _arcs_in_service(self) -> AsyncIterator[Arc]:
        after = ("", "")
        while arcs := await self._index.page(ArcFilter(), after, _PAGE):
            after = arcs[-1].rdi, arcs[-1].identifier
            for arc in arcs:
                if not self._rdis.get(arc.rdi).retired:
                    yield arc


def _key_of(arc: Arc) -> int:
    """A prefix of the ARC's id, as a number. It takes far less memory, and is unique enough."""
    return int(arc.arc_id[:15], 16)
