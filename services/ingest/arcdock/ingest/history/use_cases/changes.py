"""The change feed, within the caller's RDIs."""

from dataclasses import dataclass

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import Changes
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.rdis import KnownRdis


@dataclass
class ChangeFeed:
    _changes: Changes
    _rdis: KnownRdis

    async def page(
        self, caller: Caller, after: str, rdi: str, page_size: int | None
    ) -> tuple[list[Arc], str]:
        """The ARCs, and the cursor from which to go on."""
        scope = self._rdis.scope(caller, rdi)
        return await self._changes.page(scope, after, parameters.page_size(page_size))
