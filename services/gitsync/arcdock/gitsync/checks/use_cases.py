"""The dry run: what an upload and its sync would make of a crate, or of each in a file."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.submission import Item, Outcome
from arcdock.contracts.syncs import LARGE_CRATE
from arcdock.convert.verdict import Converter, Verdict, try_converting
from arcdock.crate.diff import Change, Diff
from arcdock.crate.text import as_utf8
from arcdock.gitsync.checks.ports import ReadFile, TrialStore
from arcdock.inputs.remarks import Note
from arcdock.kernel.admission import FairSemaphore
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError, Problem
from arcdock.kernel.rdis import KnownRdis

_PATIENCE = 20


class CheckResult(Verdict, frozen=True, kw_only=True):
    arc_id: str
    outcome: str
    changes: tuple[Change, ...]
    omitted: int


class Checker:
    """Has workers of its own, so that a person who waits for the answer never queues behind
    the syncs."""

    def __init__(
        self, store: TrialStore, converter: Converter, rdis: KnownRdis, *, workers: int
    ) -> None:
        self._store = store
        self._converter = converter
        self._rdis = rdis
        self._small = FairSemaphore(workers, patience=_PATIENCE)
        self._large = FairSemaphore(1, patience=_PATIENCE)

    async def check(self, caller: Caller, rdi: str, crate: bytes) -> CheckResult:
        # A malformed RDI name is left to the store, which reports it with the crate's problems.
        with suppress(InvalidError):
            self._rdis.admit_upload(caller, rdi)
        arc_id, outcome = await self._store.try_upload(rdi, crate)
        workers = self._large if len(crate) > LARGE_CRATE else self._small
        async with workers.hold(caller.client_id, 1):
            verdict = await try_converting(self._converter, crate, rdi.strip())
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


# Few, because each file may unpack to the size of a large upload.
_FILES_AT_ONCE = 2


class CheckedCrate(Struct, frozen=True):
    place: str
    refusal: Sequence[Problem] = ()
    result: CheckResult | None = None


class FileCheck(Struct, frozen=True):
    crates: list[CheckedCrate]
    notes: list[Note]
    omitted_notes: int


class FileChecker:
    def __init__(self, read: ReadFile, checker: Checker, rdis: KnownRdis) -> None:
        self._read = read
        self._checker = checker
        self._rdis = rdis
        self._turns = FairSemaphore(_FILES_AT_ONCE, patience=_PATIENCE)

    async def check(self, caller: Caller, rdi: str, name: str, content: bytes) -> FileCheck:
        rdi = self._rdis.admit_upload(caller, rdi)
        async with self._turns.hold(caller.client_id, 1):
            found = await self._read(rdi, name, content)
            crates = [await self._tried(caller, rdi, *each) for each in found.crates]
        return FileCheck(crates, found.notes, found.omitted_notes)

    async def _tried(
        self, caller: Caller, rdi: str, item: Item, problems: Sequence[Problem]
    ) -> CheckedCrate:
        if not problems:
            try:
                result = await self._checker.check(caller, rdi, as_utf8(item.crate))
                return CheckedCrate(item.place, result=result)
            except InvalidError as refusal:
                problems = refusal.problems
        located = [replace(problem, msg=item.located(problem.msg)) for problem in problems]
        return CheckedCrate(item.place, located)
