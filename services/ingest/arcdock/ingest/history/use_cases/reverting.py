"""Takes back what harvests did to their ARCs."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from arcdock.contracts.reverts import ArcOutcome, Revert, RevertOutcome
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.model.removing import status_outcome, with_status_reverted
from arcdock.ingest.arcs.model.reverting import Restoration, restoration_of, reverted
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
class ArcReverting:
    """A repeated call changes nothing more, and gives the same answer.

    An ARC that is as it was before the harvests, with no help from a revert, has no outcome.
    """

    _store: ArcStore
    _archive: Archive
    _outbox: Outbox
    _clock: Clock

    async def contents(
        self, caller: Caller, revert: Revert, identifiers: Sequence[str]
    ) -> list[ArcOutcome]:
        """Restores the earlier content of ARCs that the harvests changed."""
        caller.require_operator()
        names = {arc_id_of(identifier, revert.rdi): identifier for identifier in identifiers}
        outcomes: dict[str, RevertOutcome | None] = dict.fromkeys(names, RevertOutcome.NO_HISTORY)
        due: dict[str, int] = {}
        for arc in filter(None, await asyncio.gather(*map(self._store.get, names))):
            if isinstance(found := restoration_of(arc, revert), Restoration):
                due[arc.arc_id] = arc.size + found.earlier.size
            else:
                outcomes[arc.arc_id] = found
        if revert.dry_run:
            outcomes |= dict.fromkeys(due, RevertOutcome.REVERTED)
        else:
            for ids in chunks(due, due.__getitem__, max_items=_AT_ONCE, max_bytes=_BYTES_AT_ONCE):
                outcomes |= await self._restore(ids, revert)
        return [
            ArcOutcome(names[arc_id], outcome, revert.dry_run and arc_id in due)
            for arc_id, outcome in outcomes.items()
            if outcome
        ]

    async def _restore(self, arc_ids: list[str], revert: Revert) -> dict[str, RevertOutcome | None]:
        outcomes, wanted, writes = {}, [], {}
        for arc, attachment in await self._store.with_named_attachments(arc_ids):
            if isinstance(found := restoration_of(arc, revert), Restoration):
                wanted.append((arc, attachment, found.earlier))
            else:
                outcomes[arc.arc_id] = found
        crates = await self._archive.crates(wanted)
        for (arc, _, earlier), crate in zip(wanted, crates, strict=True):
            if crate:
                is_small = len(crate) < _READ_IN_THREAD
                content = (
                    Content.of(crate) if is_small else await asyncio.to_thread(Content.of, crate)
                )
                decide = partial(reverted, earlier.key, content, revert, self._clock())
                writes[arc.arc_id] = self._store.change(arc.arc_id, decide, len(crate))
        for arc_id, (outcome, changed) in zip(
            writes, await asyncio.gather(*writes.values()), strict=True
        ):
            outcomes[arc_id] = outcome
            if changed:
                await self._outbox.publish(changed)
                await self._outbox.announcer.arc_changed(changed)
        return outcomes

    async def statuses(
        self, caller: Caller, revert: Revert, identifiers: Sequence[str]
    ) -> list[ArcOutcome]:
        """Restores the earlier status of ARCs that the harvests marked missing or brought back."""
        caller.require_operator()
        ids = [arc_id_of(identifier, revert.rdi) for identifier in identifiers]
        now, outcomes = self._clock(), dict[str, ArcOutcome | None].fromkeys(ids)

        def take_back(arc: Arc) -> Arc | None:
            changed = with_status_reverted(arc, revert, now)
            outcomes[arc.arc_id] = status_outcome(changed or arc, revert)
            return changed

        if revert.dry_run:
            arcs = filter(None, await asyncio.gather(*map(self._store.get, ids)))
            outcomes |= {arc.arc_id: status_outcome(arc, revert) for arc in arcs}
        else:
            await self._outbox.announce((arc_id, take_back) for arc_id in ids)
        return list(filter(None, outcomes.values()))
