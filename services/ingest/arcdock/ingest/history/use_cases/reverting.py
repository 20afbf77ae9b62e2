"""Takes back what a harvest did to its ARCs."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.history import RevertOutcome
from arcdock.ingest.arcs.model.arc import Arc, Revision
from arcdock.ingest.arcs.model.removing import unmarked, was_unmarked_for
from arcdock.ingest.arcs.model.reverting import reverted, revision_to_restore
from arcdock.ingest.arcs.model.revising import Content
from arcdock.ingest.arcs.ports import ArcStore
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.kernel.batching import chunks
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.ids import arc_id_of

_AT_ONCE = 250
_BYTES_AT_ONCE = 8 << 20
_READ_IN_THREAD = 64 << 10


@dataclass
class Undoing:
    """A repeated call changes nothing more, and gives the same answer."""

    _store: ArcStore
    _archive: Archive
    _outbox: Outbox
    _clock: Clock

    async def revert(
        self, caller: Caller, rdi: str, harvest_id: str, by: str | None, identifiers: Sequence[str]
    ) -> list[RevertOutcome]:
        """Gives each of the ARCs, which the harvest changed, its content from before."""
        caller.require_operator()
        ids = [arc_id_of(identifier, rdi) for identifier in identifiers]
        outcomes = dict.fromkeys(ids, RevertOutcome.NO_HISTORY)
        due = []
        for arc in filter(None, await asyncio.gather(*map(self._store.get, ids))):
            if isinstance(found := revision_to_restore(arc, harvest_id), Revision):
                due.append((arc.arc_id, arc.size + found.size))
            else:
                outcomes[arc.arc_id] = found
        for chunk in chunks(due, lambda row: row[1], max_items=_AT_ONCE, max_bytes=_BYTES_AT_ONCE):
            outcomes |= await self._revert([arc_id for arc_id, _ in chunk], harvest_id, by)
        return [outcomes[arc_id] for arc_id in ids]

    async def _revert(
        self, arc_ids: list[str], harvest_id: str, by: str | None
    ) -> dict[str, RevertOutcome]:
        outcomes, wanted, writes = {}, [], {}
        for arc, attachment in await self._store.with_named_attachments(arc_ids):
            if isinstance(found := revision_to_restore(arc, harvest_id), Revision):
                wanted.append((arc, attachment, found))
            else:
                outcomes[arc.arc_id] = found
        for (arc, _, _), crate in zip(wanted, await self._archive.crates(wanted), strict=True):
            if crate:
                is_small = len(crate) < _READ_IN_THREAD
                content = (
                    Content.of(crate) if is_small else await asyncio.to_thread(Content.of, crate)
                )
                decide = partial(reverted, content, harvest_id, by, self._clock())
                writes[arc.arc_id] = self._store.change(arc.arc_id, decide, len(crate))
        for arc_id, (outcome, changed) in zip(
            writes, await asyncio.gather(*writes.values()), strict=True
        ):
            outcomes[arc_id] = outcome
            if changed:
                await self._outbox.publish(changed)
                await self._outbox.announcer.arc_changed(changed)
        return outcomes

    async def unmark(
        self, caller: Caller, rdi: str, harvest_id: str, identifiers: Sequence[str]
    ) -> int:
        """Makes active again those that the harvest marked as missing. Tells how many."""
        caller.require_operator()
        now, is_restored = self._clock(), dict[str, bool]()

        def unmark(arc: Arc) -> Arc | None:
            active = unmarked(arc, harvest_id, now)
            is_restored[arc.identifier] = was_unmarked_for(active or arc, harvest_id)
            return active

        await self._outbox.announce((arc_id_of(one, rdi), unmark) for one in identifiers)
        return sum(is_restored.values())
