"""Keeps ingest's ledger of erasures and revocations as one file in a repository of its own."""

import asyncio
from collections.abc import Set
from dataclasses import dataclass, field
from functools import partial

from arcdock.git.errors import BranchMovedError, RefusedError, TransientError
from arcdock.git.model import blob_of
from arcdock.gitsync.sync.model import LEDGER, Commit, Labels, Trailers
from arcdock.gitsync.sync.ports import OpenRepository, Projects
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.kernel.caller import Caller
from arcdock.kernel.clock import Clock

_FILE = "ledger.ndjson"
_TURN = "the ledger"
_RACES = 5
_LABELS = Labels(
    LEDGER,
    "arcdock",
    "Ledger",
    "What was erased and revoked, as digests",
    "arcdock puts it in force again after a restore of its database. Do not edit or delete it.",
)


@dataclass
class Ledger:
    _projects: Projects
    _open: OpenRepository
    _backend: Backend
    _clock: Clock
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def extend(self, caller: Caller, lines: Set[str]) -> list[str]:
        """Adds the lines that git lacks, and returns the whole ledger. No line is ever removed."""
        caller.require_operator()
        async with self._one_at_a_time:
            try:
                work = partial(self._extend, lines)
                return await self._backend.run(_TURN, work, proves=False, counts=False)
            except RefusedError as refusal:
                raise TransientError(f"The repository {LEDGER} is unusable. {refusal}") from None

    def _extend(self, lines: Set[str]) -> list[str]:
        project = self._projects.find(LEDGER)
        if project is None and not lines:
            return []
        repository = self._open(project or self._projects.create(_LABELS))
        for _ in range(_RACES):
            head = repository.head()
            text = repository.read(head.commit, _FILE).decode(errors="replace") if head else ""
            held = list(filter(None, map(str.strip, text.split("\n"))))
            if not (new := sorted(lines - set(held))):
                return held
            try:
                repository.push(self._commit(head.commit if head else None, held + new))
            except BranchMovedError:
                continue
            return held + new
        raise TransientError("The ledger's branch keeps moving.")

    def _commit(self, parent: str | None, lines: list[str]) -> Commit:
        blob = blob_of("".join(f"{line}\n" for line in lines).encode())
        trailers = Trailers(len(lines), blob.id, self._clock(), 0, blob.id)
        return Commit(parent, {_FILE: blob}, "Record erasures and revocations", trailers)
