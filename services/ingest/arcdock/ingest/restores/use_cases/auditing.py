"""Compares a restored store with git, unasked, so that no ARC says SYNCED while git differs."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from arcdock.contracts.sync_faults import CAUSES_TRACKED
from arcdock.ingest.arcs.use_cases.outbox import Outbox
from arcdock.ingest.restores.model import Audit, Check, differing
from arcdock.ingest.restores.ports import Git
from arcdock.ingest.restores.use_cases.guarding import CHECK, Guarding
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import DocumentStore, Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.kernel.ids import ARC_ID


@dataclass
class Auditing:
    _checks: DocumentStore[Check]
    _guarding: Guarding
    _git: Git
    _outbox: Outbox
    # Takes pairs of repository name and project id, and gives the positions of those that no ARC
    # has.
    _orphans_among: Callable[[Sequence[tuple[str, str]]], Awaitable[list[int]]]
    _clock: Clock

    async def run(self) -> None:
        """Runs an owed audit. Its position is stored after each page, so any replica can go on."""
        while (check := await self._checks.get(CHECK)) and (audit := check.audit):
            self._guarding.owes_audit = not audit.has_seen_arcs
            orphans: list[str] = []
            if audit.has_seen_arcs:
                orphans, token = await self._git.orphans(audit.page_token)
            else:
                token = await self._compare_page(audit)
            await self._checks.change(CHECK, partial(_advanced, audit, token, orphans))
        self._guarding.owes_audit = False

    async def lost_arcs(self) -> list[str]:
        """The ids of ARCs that a restore has lost, and that have not been sent again since."""
        check = await self._checks.get(CHECK)
        lost = check.lost if check else ()
        return [lost[place] for place in await self._orphans_among([(id, "") for id in lost])]

    async def lost_among(self, arc_ids: Collection[str]) -> Collection[str]:
        """Those that the last restore left in git alone; all, if it left too many to note."""
        check = await self._checks.get(CHECK)
        if check and check.audit and check.audit.is_sure:
            raise UnavailableError("The store was restored, and is still being compared with git.")
        lost = check.lost if check else ()
        return arc_ids if len(lost) >= CAUSES_TRACKED else set(lost).intersection(arc_ids)

    async def _compare_page(self, audit: Audit) -> str:
        findings, token = await self._git.audit(audit.page_token)
        step = partial(differing, restored_at=audit.since, at=self._clock())
        await self._outbox.apply(
            (arc_id, partial(step, kind=kind, message=message))
            for arc_id, kind, message in findings
        )
        return token


def _advanced(
    audit: Audit, token: str, orphans: list[str], check: Check | None
) -> Edit[Check, None]:
    if check is None or check.audit != audit:
        return Edit(None)
    rest: Audit | None = replace(audit, page_token=token)
    if not token:
        goes_on = audit.is_sure and not audit.has_seen_arcs
        rest = replace(audit, page_token="", has_seen_arcs=True) if goes_on else None
    lost = (*check.lost, *filter(ARC_ID.fullmatch, orphans))[:CAUSES_TRACKED]
    return Edit(None, replace(check, audit=rest, lost=lost))
