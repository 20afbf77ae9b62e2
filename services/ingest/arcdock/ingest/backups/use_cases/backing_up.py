"""Gives a backup page by page. The server keeps nothing between two pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from arcdock.contracts.backups import DATABASE_NAME, Page
from arcdock.ingest.backups.model import Position, is_backed_up, place_of, to_back_up
from arcdock.ingest.backups.ports import Databases
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.errors import GoneError


@dataclass
class BackingUp:
    _databases: Databases
    # Gives a value that changes when the ARCs' database is made anew. It raises while the store
    # is being restored, and until the erasures are in force again.
    _edition: Callable[[], Awaitable[str]]

    async def page(self, caller: Caller, token: str) -> Page:
        caller.require_operator()
        edition, total = await self._edition(), 0
        if token:
            at = parameters.position_in(token, Position)
            if not (DATABASE_NAME.fullmatch(at.database) and is_backed_up(at.database)):
                raise parameters.invalid_page_token()
        else:
            names = to_back_up(await self._databases.names())
            at = Position(edition, names[0])
            total = sum([await self._databases.count(name) for name in names])
        documents, last = await self._databases.read(at.database, at.after)
        rest = await self._next(at) if last is None else Position(edition, at.database, last)
        if await self._edition() != at.edition:
            raise GoneError("The store was restored during this backup. Start it again.")
        token = parameters.page_token(rest) if rest else ""
        return Page(self._databases.format, at.database, documents, token, total)

    async def _next(self, done: Position) -> Position | None:
        """The list is read anew, since a database is made only when it is first used."""
        names = to_back_up(await self._databases.names())
        later = (name for name in names if place_of(name) > place_of(done.database))
        return next((Position(done.edition, name) for name in later), None)
