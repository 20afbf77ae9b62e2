"""The dry run: what an upload and its sync would make of a crate."""

from contextlib import suppress

from arcdock.contracts.submission import Outcome
from arcdock.contracts.syncs import LARGE_CRATE
from arcdock.convert.verdict import Converter, Verdict, try_converting
from arcdock.crate.diff import Change, Diff
from arcdock.gitsync.sync.ports import Store
from arcdock.kernel.admission import FairSemaphore
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError
from arcdock.kernel.rdis import KnownRdis

PATIENCE = 20


class CheckResult(Verdict, frozen=True, kw_only=True):
    arc_id: str
    outcome: str
    changes: tuple[Change, ...]
    omitted: int


class Checker:
    """Has workers of its own, so that someone who waits for an answer is behind no backlog."""

    def __init__(
        self, store: Store, converter: Converter, rdis: KnownRdis, *, workers: int
    ) -> None:
        self._store = store
        self._converter = converter
        self._rdis = rdis
        self._small = FairSemaphore(workers, patience=PATIENCE)
        self._large = FairSemaphore(1, patience=PATIENCE)

    async def check(self, caller: Caller, rdi: str, crate: bytes) -> CheckResult:
        # The store refuses a malformed name too, together with the crate's own problems.
        with suppress(InvalidError):
            self._rdis.admit_upload(caller, rdi)
        arc_id, outcome = await self._store.try_upload(rdi, crate)
        workers = self._large if len(crate) > LARGE_CRATE else self._small
        async with workers.hold(caller.client_id, 1):
            verdict = await try_converting(self._converter, crate)
        found = await self._store.diff(arc_id, crate) if outcome == Outcome.CHANGED else Diff()
        return CheckResult(
            verdict.problems,
            verdict.adjustments,
            verdict.files,
            arc_id=arc_id,
            outcome=outcome,
            changes=found.changes,
            omitted=found.omitted,
        )
