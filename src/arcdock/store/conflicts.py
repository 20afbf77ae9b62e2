"""Reads one version of each document, where a CouchDB cluster stored several side by side."""

import asyncio
import logging
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from arcdock.kernel.errors import UnavailableError
from arcdock.store.couchdb import Database
from arcdock.store.revisions import STUB, Revision, generation

log = logging.getLogger(__name__)

ATTEMPTS = 12
# Only a version's author knows that it lost a race, so readers wait a second for the author to
# withdraw it before they merge.
_POLL_SECONDS = 0.05
_POLLS = 20


class MinorityWrite(NamedTuple):
    """A write of this replica that some nodes hold, but no quorum."""

    rev: str
    # The revision of someone else's that it builds on.
    parent: str | None
    document: Any


class Conflicts:
    def __init__(
        self,
        database: Database,
        merge: Callable[[list[Revision]], Revision],
        last_seen: Callable[[str], Revision | None],
    ) -> None:
        """`merge` gives the merged document, as the successor of one of the leaves."""
        self._database = database
        self._merge = merge
        self._last_seen = last_seen

    async def read(
        self,
        ids: Sequence[str],
        *,
        attachments: bool = False,
        own: Mapping[str, Sequence[MinorityWrite]] | None = None,
    ) -> dict[str, Revision | None]:
        """Reads each document, and merges its versions if it has several.

        `own` has the caller's minority writes. One is ignored if a rival descends from its parent.
        """
        found: dict[str, Revision | None] = {}
        if not ids:
            return found
        for attempt in range(-_POLLS, ATTEMPTS):
            leaves = await self._database.read(ids, attachments=attachments, history=bool(own))
            if own:
                leaves = {id: _without(own.get(id, ()), live) for id, live in leaves.items()}
            doubted = await self._doubted(leaves) if attempt < 0 else set()
            ids = [id for id in ids if len(leaves[id]) > 1 or id in doubted]
            found |= {id: next(iter(live), None) for id, live in leaves.items()}
            if not ids:
                return found
            if attempt < 0:
                await asyncio.sleep(_POLL_SECONDS)
            else:
                await asyncio.gather(*(self._resolve(leaves[id]) for id in ids))
                await back_off(attempt)
        raise UnavailableError("The database's nodes disagree. Try again shortly.")

    async def _doubted(self, leaves: Mapping[str, list[Revision]]) -> set[str]:
        """The documents that a cluster shows as absent, though this replica has seen them.

        That can happen for a moment while shards move. Only a restore takes a document away.
        """
        if not await self._database.is_replicated():
            return set()
        return {id for id, live in leaves.items() if not live and self._last_seen(id)}

    async def withdraw(self, id: str, lost: Sequence[MinorityWrite]) -> None:
        """Deletes writes that lost.

        A quorum must hold their successor first, so that a leaf lives.
        """
        for write in lost:
            await self._database.end_branch(id, write.rev)

    async def _resolve(self, leaves: list[Revision]) -> None:
        """Merges the leaves.

        The merge is stored before any is deleted, so a crash loses nothing.
        """
        # All leaves are read with their attachments, since the merge may take any of those.
        id, revs = leaves[0].id, {leaf.rev for leaf in leaves}
        await self._database.repair(id)
        whole = (await self._database.read([id], attachments=True))[id]
        leaves = [leaf for leaf in whole if leaf.rev in revs]
        if len(leaves) < len(revs):
            return
        merged = self._merge(sorted(leaves, key=lambda leaf: (generation(leaf.rev), leaf.rev)))
        log.warning("Merging %d versions of %s", len(leaves), merged.id)
        # Each losing leaf is first written again, so that a write that is on its way to that leaf
        # can no longer reach a quorum.
        fenced = []
        for leaf in leaves:
            if leaf.rev != merged.rev:
                stubs = dict.fromkeys(leaf.attachments, STUB)
                [row] = await self._database.write([replace(leaf, attachments=stubs)])
                if not row.is_confirmed:
                    return
                fenced.append(Revision(id, row.rev, deleted=True))
        if (await self._database.write([merged]))[0].is_confirmed:
            for deletion in fenced:
                await self._database.write([deletion])


def _without(own: Sequence[MinorityWrite], leaves: list[Revision]) -> list[Revision]:
    rivals = [leaf for leaf in leaves if all(leaf.rev != write.rev for write in own)]
    lost = {write.rev for write in own if any(leaf.includes(write.parent) for leaf in rivals)}
    return [leaf for leaf in leaves if leaf.rev not in lost]


async def back_off(races: int) -> None:
    if races > 0:
        await asyncio.sleep(random.uniform(0, 0.01 * races**2))
