"""The dry run of a file in any form that the commands read."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.submission import Item
from arcdock.crate.text import as_utf8
from arcdock.gitsync.checks.use_cases.check import PATIENCE, Checker, CheckResult
from arcdock.gitsync.sync.ports import ReadFile
from arcdock.inputs.remarks import Note
from arcdock.kernel.admission import FairSemaphore
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import InvalidError, Problem
from arcdock.kernel.rdis import KnownRdis

# Each may unpack to the size of a large upload.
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
        self._turns = FairSemaphore(_FILES_AT_ONCE, patience=PATIENCE)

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
