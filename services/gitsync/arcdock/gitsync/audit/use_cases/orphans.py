"""Lists the repositories, or those that belong to no ARC, a page at a time. It changes none."""

from dataclasses import dataclass
from functools import partial

from msgspec import Struct

from arcdock.contracts.syncs import ListedRepository
from arcdock.gitsync.audit.ports import AuditedStore
from arcdock.gitsync.sync.model import LEDGER
from arcdock.gitsync.sync.ports import Projects
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.kernel.caller import Caller

_TURN = "a listing"


class OrphanPage(Struct, frozen=True):
    checked: int
    orphans: list[ListedRepository]
    next_page_token: str


@dataclass
class Orphans:
    _store: AuditedStore
    _projects: Projects
    _backend: Backend

    async def page(self, caller: Caller, token: str) -> OrphanPage:
        # Repositories are listed first. An ARC is stored before its repository is made, so a
        # new one never passes for an orphan.
        listed, token = await self.listed(caller, token)
        return OrphanPage(len(listed), await self._store.orphans_among(listed), token)

    async def listed(self, caller: Caller, token: str) -> tuple[list[ListedRepository], str]:
        """A page of all ARC repositories, whether they are orphans or not."""
        caller.require_operator()  # The list has every RDI's repositories.
        read = partial(self._projects.page, token)
        listed, token = await self._backend.run(_TURN, read, proves=False, counts=False)
        return [one for one in listed if one.name != LEDGER], token
