"""Brings a replica's index up to date from a database's changes feeds."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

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
# Long enough for a request to leave, before storing a page keeps the event loop busy.
_SENDING_SECONDS = 0.002


class Follower:
    """Follows the feed of every copy of a database, and waits for most of them.

    A cluster's own feed shows one copy, which may lack an acknowledged write. Most copies have it.
    """

    def __init__(self, database: Database, mirror: Mirror, read: Read) -> None:
        self._database = database
        self._mirror = mirror
        self._read = read
        self._checked_at = -math.inf
        # Whether most changes on the last page were new to this replica. Their documents then
        # come with the feed, which costs CouchDB a third of what reading them by id does.
        self._wants_documents = True

    async def catch_up(self) -> None:
        """Brings the index up to date. Only one call may run at a time."""
        try:
            if await self._is_still_current():
                return
            began = time.monotonic()
            await self._database.read_shard_map()
            await self._take_pages()
            await self._mirror.end_filling()
            self._checked_at, self._mirror.has_caught_up = began, True
        except UnavailableError:
            self._mirror.forget_recent()
            raise

    async def _is_still_current(self) -> bool:
        """A check that takes one request, not three, for queries that follow each other closely."""
        if time.monotonic() - self._checked_at > _UNCHANGED_SECONDS or self._mirror.has_recent:
            return False
        [copy, *others] = await self._database.copies()
        position = self._mirror.positions().get(copy.path)
        return not (others or await self._database.has_news(copy, position))

    async def _take_pages(self) -> None:
        """Applies pages until the index is up to date. CouchDB reads ahead while one is stored."""
        positions, asked = self._mirror.positions(), None
        try:
            while True:
                copies = await self._database.copies()
                answers = await (asked or self._ask_each(copies, positions))
                pages = {copy: page for copy, page in answers.items() if page is not None}
                is_another = positions and not any(copy.path in positions for copy in copies)
                if is_another or len(pages) < len(answers):
                    log.warning("%s is older than its index, which is rebuilt", self._database.name)
                    self._mirror.reset()
                    positions, asked = self._mirror.positions(), None
                    continue
                moved = {copy.path: page.position for copy, page in pages.items() if page.results}
                revisions = await self._revisions_in(list(pages.values())) if moved else {}
                is_done = is_quorum([copy for copy, page in pages.items() if page.is_last], copies)
                before, positions, asked = positions, positions | moved, None
                if not is_done and len(copies) == 1:
                    asked = asyncio.create_task(self._ask_each(copies, positions))
                    await asyncio.sleep(_SENDING_SECONDS)
                if not (before or is_done):
                    self._mirror.begin_filling()
                if moved:
                    self._mirror.apply(revisions, before, positions)
                if is_done:
                    return
        finally:
            if asked:
                asked.cancel()
                await asyncio.gather(asked, return_exceptions=True)

    async def _ask_each(
        self, copies: Sequence[Copy], positions: dict[str, Position]
    ) -> dict[Copy, Changes | None]:
        # A cluster's documents are read by id, as one copy may hold a write that no quorum took.
        ask = partial(self._database.changes, documents=self._wants_documents and len(copies) == 1)
        asked = {asyncio.create_task(ask(copy, positions.get(copy.path))): copy for copy in copies}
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
        unknown, own = set(), 0
        for change in (change for page in pages for change in page.results):
            known = self._mirror.recent(change.id) if change.doc else self._mirror.get(change.id)
            leaves = [leaf.rev for leaf in change.changes]
            if known and leaves == [known.rev]:
                revisions[change.id], own = known, own + 1
            elif change.doc and leaves == [change.doc.rev] and not change.doc.deleted:
                revisions[change.id] = change.doc
            else:
                unknown.add(change.id)
        self._wants_documents = 2 * own < len(revisions) + len(unknown)
        return revisions | await self._read(list(unknown))
