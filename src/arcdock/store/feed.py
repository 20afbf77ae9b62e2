"""Brings a mirror up to date from a database's changes feeds."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence

from arcdock.kernel.errors import UnavailableError
from arcdock.store.couchdb import CouchDownError, Database
from arcdock.store.mirror import Mirror
from arcdock.store.revisions import Changes, Copy, Position, Revision, is_quorum

log = logging.getLogger(__name__)

type Read = Callable[[Sequence[str]], Awaitable[dict[str, Revision | None]]]

# How long the other copies are waited for, once most have answered.
_GRACE_SECONDS = 0.1
# A database cannot be restored, or be given more copies, in less time.
_UNCHANGED_SECONDS = 0.2


class Follower:
    """A cluster's own feed shows one copy, which may lack an acknowledged write. Most copies
    hold each such write, so this follows every copy and waits for most of them."""

    def __init__(self, database: Database, mirror: Mirror, read: Read) -> None:
        self._database = database
        self._mirror = mirror
        self._read = read
        self._checked_at = -math.inf

    async def catch_up(self) -> None:
        """One call at a time."""
        try:
            if await self._is_still_current():
                return
            began = time.monotonic()
            await self._database.read_shard_map()
            while not await self._take_page():
                pass
            self._checked_at, self._mirror.has_caught_up = began, True
        except UnavailableError:
            self._mirror.forget_recent()
            raise

    async def _is_still_current(self) -> bool:
        """One request in place of three, for the many queries that one answer can take."""
        if time.monotonic() - self._checked_at > _UNCHANGED_SECONDS or self._mirror.has_recent:
            return False
        [copy, *others] = await self._database.copies()
        position = self._mirror.positions().get(copy.path)
        return not (others or await self._database.has_news(copy, position))

    async def _take_page(self) -> bool:
        """Tells whether the mirror is now up to date."""
        copies = await self._database.copies()
        positions = self._mirror.positions()
        answers = await self._ask_each(copies, positions)
        pages = {copy: page for copy, page in answers.items() if page is not None}
        is_another = positions and not any(copy.path in positions for copy in copies)
        if is_another or len(pages) < len(answers):
            log.warning("%s is older than its index, which is rebuilt", self._database.name)
            self._mirror.reset()
            return False
        if moved := {copy.path: page.position for copy, page in pages.items() if page.results}:
            self._mirror.apply(await self._revisions_in(list(pages.values())), positions | moved)
        return is_quorum([copy for copy, page in pages.items() if page.is_last], copies)

    async def _ask_each(
        self, copies: Sequence[Copy], positions: dict[str, Position]
    ) -> dict[Copy, Changes | None]:
        asked = {
            asyncio.create_task(self._database.changes(copy, positions.get(copy.path))): copy
            for copy in copies
        }
        answers: dict[Copy, Changes | None] = {}
        waiting, failure = set(asked), None
        try:
            while waiting:
                timeout = _GRACE_SECONDS if is_quorum(answers, copies) else None
                done, waiting = await asyncio.wait(
                    waiting, timeout=timeout, return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    break
                for task in done:
                    try:
                        answers[asked[task]] = task.result()
                    except CouchDownError as error:
                        failure = error
        finally:
            for task in waiting:
                task.cancel()
        if failure and not is_quorum(answers, copies):
            raise failure
        return answers

    async def _revisions_in(self, pages: list[Changes]) -> dict[str, Revision | None]:
        """Reads only what this replica did not write itself or hear of from another copy."""
        revisions: dict[str, Revision | None] = {}
        unknown = set()
        for change in (change for page in pages for change in page.results):
            known = self._mirror.get(change.id)
            if known and [leaf.rev for leaf in change.changes] == [known.rev]:
                revisions[change.id] = known
            else:
                unknown.add(change.id)
        return revisions | await self._read(list(unknown))
