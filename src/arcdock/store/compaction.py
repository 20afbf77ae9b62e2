"""Has CouchDB drop overwritten text from a database's files, and sees that it has.

Asking is not enough. CouchDB ignores the request while a compaction runs, and a node that is down
never gets it. A compaction that began earlier keeps what it has copied, also if a crash cut it
short and a later one goes on from there. So each file is compacted twice: only the second
compaction is sure to begin afresh.
"""

import asyncio
import uuid

from msgspec import Raw, Struct

from arcdock.store.couchdb import CouchDownError, Database
from arcdock.store.revisions import Copy, Revision

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2


class _File(Struct):
    update_seq: int
    # What `update_seq` was when the last compaction ended.
    compacted_seq: int
    compact_running: bool


async def compact(database: Database) -> None:
    """Returns once no node's file has what was overwritten before the call."""
    files = await database.files()
    if await database.is_replicated():
        await _level(database, {file.node for file in files})
    for file in files:
        await _compact_once(database, file)
        await _compact_once(database, file)


async def _level(database: Database, nodes: set[str]) -> None:
    """Waits until all nodes are in sync, since one that was down still has the old revisions."""
    try:
        for node in nodes:
            await database.couch.node_state(node)
        await database.ask(Raw, f"{database.name}/_sync_shards", {})
        for node in nodes:
            await asyncio.sleep(_FIRST_PAUSE_SECONDS)
            while (await database.couch.node_state(node)).internal_replication_jobs:
                await asyncio.sleep(_FIRST_PAUSE_SECONDS)
    except CouchDownError as error:
        raise CouchDownError(f"The database's node {node} cannot be reached.") from error


async def _compact_once(database: Database, file: Copy) -> None:
    state = await database.ask(_File, file.path)
    before, pause = state.compacted_seq, _FIRST_PAUSE_SECONDS
    while state.update_seq and state.compacted_seq <= before:
        if state.compacted_seq < before:
            raise CouchDownError("The database was restored.")
        if state.update_seq == before:
            # Without a write since the last compaction, the end of the next would not show.
            await database.write([Revision(f"compaction-{uuid.uuid4().hex}", deleted=True)])
        elif not state.compact_running:
            await database.ask(Raw, f"{file.path}/_compact", {})
        await asyncio.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)
        state = await database.ask(_File, file.path)
