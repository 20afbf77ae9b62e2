"""Takes back what harvests did. The request is stored first, and each step can be repeated."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from itertools import batched

from msgspec.structs import replace

from arcdock.contracts.actions import ActionKind, Actions
from arcdock.contracts.reverts import ArcOutcome, Revert, RevertOutcome
from arcdock.harvest.harvests.model.harvest import Harvest, RemovalState, Reversal, Section
from arcdock.harvest.harvests.ports import HarvestIndex, HarvestStore
from arcdock.harvest.harvests.use_cases import access
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.reports import Reports
from arcdock.harvest.history.ports import ArcHistory, RenewCatalog
from arcdock.harvest.history.use_cases.revert_result import RevertResult, result_of
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock
from arcdock.kernel.errors import ConflictError

log = logging.getLogger(__name__)

_AT_ONCE = 250


@dataclass
class HarvestReverting:
    _store: HarvestStore
    _index: HarvestIndex
    _reports: Reports
    _ending: Ending
    _arcs: ArcHistory
    _renew_catalog: RenewCatalog
    _actions: Actions
    _clock: Clock
    _running: dict[Revert, asyncio.Task[RevertResult]] = field(default_factory=dict)

    async def revert(
        self,
        caller: Caller,
        harvest_id: str,
        reason: str = "",
        *,
        and_later: bool = False,
        dry_run: bool = False,
    ) -> RevertResult:
        """A revert that would change nothing is neither recorded nor marked on the harvest."""
        caller.require_operator()
        harvest = await access.stored(self._store, harvest_id)
        if harvest.imported:
            raise ConflictError("This harvest was imported, and what it changed is not known.")
        later = await self._later_than(harvest) if and_later else []
        harvests = await self._settled([harvest, *later])
        ids = tuple(one.harvest_id for one in later)
        preview = Revert(harvest.rdi, harvest_id, ids, caller.client_id, dry_run=True)
        is_under_way = harvest.is_reverting and _revert_of(harvest).later == ids
        if dry_run or not is_under_way:
            result = await self._result(preview, harvests, until_due=not dry_run)
            if dry_run or not result.due:
                return result
        reversal = Reversal(self._clock(), caller.client_id, later=ids)
        async with self._actions.recording(
            caller,
            ActionKind.REVERT,
            subject=harvest_id,
            rdi=harvest.rdi,
            reason=reason,
            in_effect=is_under_way,
        ):
            if not is_under_way:
                harvest = await self._ending.change(harvest_id, partial(replace, reversal=reversal))
        return await self._finish(_revert_of(harvest))

    async def resume(self) -> None:
        """Finishes the reverts that a crash interrupted."""
        for harvest in await self._index.unsettled():
            if harvest.is_reverting:
                await self._finish(_revert_of(harvest))

    async def _later_than(self, harvest: Harvest) -> list[Harvest]:
        ids = await self._index.overlapping(harvest.rdi, harvest.started_at)
        found = filter(None, await asyncio.gather(*map(self._store.get, ids)))
        later = (one for one in found if one.started_at > harvest.started_at and not one.imported)
        return sorted(later, key=lambda one: one.started_at)

    async def _settled(self, harvests: Sequence[Harvest]) -> list[Harvest]:
        for place, harvest in enumerate(harvests):
            if harvest.ending is None:
                name = f"The later harvest {harvest.harvest_id}" if place else "This harvest"
                raise ConflictError(f"{name} is still running. End or cancel it first.")
        return [await self._ending.settle(harvest) for harvest in harvests]

    async def _finish(self, revert: Revert) -> RevertResult:
        """Carries out the revert. Callers share the work, which goes on if they leave."""
        if revert not in self._running:
            task = self._running[revert] = asyncio.create_task(self._carry_out(revert))
            task.add_done_callback(lambda _: self._running.pop(revert))
        return await asyncio.shield(self._running[revert])

    async def _carry_out(self, revert: Revert) -> RevertResult:
        def without_hold(held: Harvest) -> Harvest:
            """Approving the hold later would do what is being taken back."""
            dismissed = {"state": RemovalState.DISMISSED, "count": 0, "dismissed_by": revert.by}
            return held.with_removals(**dismissed) if held.is_held else held

        ids = (revert.harvest_id, *revert.later)
        # The harvests are settled again, since their removals may have been approved a moment ago.
        harvests = await self._settled([await self._ending.change(id, without_hold) for id in ids])
        result = await self._result(revert, harvests)
        await self._renew_catalog(revert.rdi)
        message = "It was taken back together with an earlier harvest."
        part = Reversal(self._clock(), revert.by, True, message=message, part_of=revert.harvest_id)
        for later in harvests[1:]:
            if later.reversal is None and await self._had_effect(later):
                await self._ending.change(later.harvest_id, partial(replace, reversal=part))
        await self._ending.change(revert.harvest_id, partial(_finished, result))
        log.info(result.message, extra={"harvest_id": revert.harvest_id, "rdi": revert.rdi})
        return result

    async def _had_effect(self, harvest: Harvest) -> bool:
        has_changed = harvest.report and harvest.report.count(Section.CHANGED)
        return bool(has_changed or harvest.removals or await self._arcs.returned(harvest))

    async def _result(
        self, revert: Revert, harvests: Sequence[Harvest], *, until_due: bool = False
    ) -> RevertResult:
        """`until_due` stops a dry run as soon as it finds something to do."""
        outcomes: list[ArcOutcome] = []
        async with aclosing(self._outcomes(revert, harvests)) as pages:
            async for page in pages:
                outcomes += page
                if until_due and any(one.is_due for one in page):
                    break
        [newest] = await self._index.newest(frozenset({revert.rdi}), None, 0, 1)
        holds = sum(harvest.is_held for harvest in harvests)
        has_later = newest.harvest_id != revert.harvest_id
        return result_of(revert, outcomes, holds=holds, has_later=has_later)

    async def _outcomes(
        self, revert: Revert, harvests: Sequence[Harvest]
    ) -> AsyncGenerator[list[ArcOutcome]]:
        """Visits only the ARCs that the harvests changed, marked or brought back, and each once."""
        for some in batched(sorted(await self._rows(harvests, Section.CHANGED)), _AT_ONCE):
            yield await self._arcs.revert_contents(revert, some)
        moved = await self._rows([one for one in harvests if one.removals], Section.MISSING)
        for harvest in harvests:
            moved.update(await self._arcs.returned(harvest))
        for some in batched(sorted(moved), _AT_ONCE):
            yield await self._arcs.revert_statuses(revert, some)
        created = sorted(await self._rows(harvests, Section.NEW))
        yield [ArcOutcome(identifier, RevertOutcome.CREATED) for identifier in created]

    async def _rows(self, harvests: Sequence[Harvest], section: Section) -> set[str]:
        return {
            identifier
            for harvest in harvests
            async for page in self._reports.identifiers(harvest, section)
            for identifier in page
        }


def _revert_of(harvest: Harvest) -> Revert:
    reversal = harvest.reversal
    later, by = (reversal.later, reversal.operator) if reversal else ((), None)
    return Revert(harvest.rdi, harvest.harvest_id, later, by)


def _finished(result: RevertResult, harvest: Harvest) -> Harvest:
    if harvest.reversal is None or harvest.reversal.later != result.later:
        return harvest  # Another revert of it has been asked for meanwhile.
    reversal = replace(
        harvest.reversal,
        done=True,
        reverted=result.reverted,
        restored=result.restored,
        kept=result.kept_count,
        message=result.message,
    )
    return replace(harvest, reversal=reversal)
