"""Documents in CouchDB: compare-and-swap in group commits, conflicts merged, queries mirrored."""

import asyncio
import logging
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arcdock.kernel.batching import Batcher
from arcdock.kernel.compression import pack, unpack
from arcdock.kernel.edits import Decide
from arcdock.kernel.errors import ArcdockError, UnavailableError
from arcdock.store.couchdb import Attachment, CouchDownError, Database, Revision, generation
from arcdock.store.feed import Follower
from arcdock.store.mirror import BEING_BUILT, Mirror, Row, Table
from arcdock.store.pauses import PauseDetector

log = logging.getLogger(__name__)

# The version of everything that is stored. A change needs a reader for each earlier one.
FORMAT = 1

_ATTACHMENT = "content"
_STUB = {_ATTACHMENT: Attachment(stub=True)}
_ATTEMPTS = 12
_INDEX_WAIT_SECONDS = 20
_COMPRESS_IN_THREAD = 1 << 20


@dataclass(frozen=True)
class Schema[D]:
    model: type[D]
    # Given the versions that a cluster let diverge: the one whose attachment stays, and their
    # merger. It must not depend on their order.
    merge: Callable[[Sequence[D]], tuple[D, D]]
    tables: Sequence[Table] = ()
    rows_of: Callable[[D], Iterable[Row]] = lambda document: ()


def keep_highest[D](rank: Callable[[D], Any]) -> Callable[[Sequence[D]], tuple[D, D]]:
    """A merge that keeps one version as it is."""
    return lambda versions: (kept := max(versions, key=rank), kept)


class UnreadableError(ArcdockError):
    def __init__(self) -> None:
        super().__init__("A stored record cannot be read; a newer release may have written it.")


class Documents[D]:
    def __init__(self, database: Database, schema: Schema[D], work_dir: Path) -> None:
        self._database = database
        self._schema = schema
        self._decode = msgspec.json.Decoder(schema.model).decode
        self._mirror = Mirror(work_dir / f"{database.name}.sqlite", schema.tables, self._rows_of)
        self._writes = Batcher(self._commit)
        self._reads = Batcher(self._read_for_callers)
        self._catch_ups = Batcher(self._catch_up, max_items=10_000)
        self._follower = Follower(database, self._mirror, self._read)
        self._pauses = PauseDetector()

    def change[R](self, id: str, decide: Decide[D, R], size: int = 0) -> asyncio.Future[R]:
        """Applies `decide` atomically. After UnavailableError it may or may not be stored."""
        return self._writes.submit((id, decide, time.monotonic()), size)

    async def get(self, id: str) -> D | None:
        """Reads from CouchDB, never from the mirror."""
        return self._document(await self._reads.submit(id))

    async def with_attachments(self, ids: Sequence[str]) -> Iterable[tuple[D, bytes]]:
        """Those that exist and can be read. Each is inflated only when it is reached."""
        found = await self._read(ids, attachments=True)
        return (
            (document, unpack(revision.attachments[_ATTACHMENT].data or b""))
            for revision in found.values()
            if revision and (document := self._readable(revision))
        )

    async def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Asks the mirror, once it shows every write that was acknowledged before this call."""
        await self.refresh()
        return self._mirror.query(sql, values)

    async def find(self, sql: str, values: Sequence[object] = ()) -> list[D]:
        """The documents whose ids the query selects, as the mirror has them."""
        revisions = [self._mirror.stored(id) for (id,) in await self.query(sql, values)]
        return [document for revision in revisions if (document := self._readable(revision))]

    async def refresh_if_busy(self) -> None:
        """Keeps short what the next query must catch up on, and costs nothing while idle."""
        if self._mirror.has_recent:
            await self.refresh()

    async def refresh(self) -> None:
        try:
            await asyncio.wait_for(self._catch_ups.submit(None), _INDEX_WAIT_SECONDS)
        except TimeoutError:
            raise UnavailableError(BEING_BUILT) from None

    def close(self) -> None:
        self._pauses.close()
        self._mirror.close()

    def _document(self, revision: Revision | None) -> D | None:
        if revision is None:
            return None
        try:
            if revision.format == FORMAT:
                return self._decode(revision.data)
        except msgspec.DecodeError:
            pass
        log.error("The document %s in %s cannot be read", revision.id, self._database.name)
        raise UnreadableError

    def _readable(self, revision: Revision | None) -> D | None:
        try:
            return self._document(revision)
        except UnreadableError:
            return None

    def _rows_of(self, revision: Revision) -> Iterable[Row]:
        document = self._readable(revision)
        return () if document is None else self._schema.rows_of(document)

    async def _commit(self, changes: list[tuple[str, Decide[D, Any], float]]) -> list[Any]:
        """Builds on the mirror's copy first: if that is stale, the write fails and is redone."""
        results: list[Any] = [None] * len(changes)
        open_ids: defaultdict[str, list[int]] = defaultdict(list)
        for index, (id, _, _) in enumerate(changes):
            open_ids[id].append(index)
        # In a cluster it would not fail on a node that lags, and would start a stale branch there.
        replicated = await self._database.is_replicated()
        bases = {id: self._mirror.get(id) for id in open_ids}
        if replicated:
            bases = await self._read(list(open_ids))
        unconfirmed: set[str] = set()
        failure: Exception = UnavailableError("The database is too busy. Try again shortly.")
        for attempt in range(_ATTEMPTS):
            writes = []
            for id, indexes in list(open_ids.items()):
                decisions = [changes[index][1] for index in indexes]
                write, outcomes = await self._plan(id, bases[id], decisions)
                for index, outcome in zip(indexes, outcomes, strict=True):
                    results[index] = outcome
                if write is None and id in unconfirmed and (base := bases[id]):
                    write = replace(base, attachments=_STUB if base.attachments else {})
                if write:
                    writes.append(write)
                elif attempt or replicated:  # With no write to prove it, only a read is trusted.
                    del open_ids[id]
            if replicated:  # A read also shows what a single node holds; only a write proves more.
                unconfirmed.update(write.id for write in writes)
            try:
                self._pauses.require_none_since(changes[0][2])
                for id in await self._write(writes, may_retry=attempt < 2):
                    del open_ids[id]
                if not open_ids:
                    break
                if replicated and attempt:
                    await asyncio.gather(*map(self._database.repair, open_ids))
                await _back_off(attempt)
                bases = await self._read(list(open_ids))
            except UnavailableError as error:
                failure = error
                break
        for indexes in open_ids.values():
            for index in indexes:
                results[index] = failure
        return results

    async def _plan(
        self, id: str, base: Revision | None, decisions: list[Decide[D, Any]]
    ) -> tuple[Revision | None, list[Any]]:
        """Folds all changes to one document into one write."""
        try:
            original = document = self._document(base)
        except UnreadableError as error:
            return None, [error] * len(decisions)
        content, outcomes = None, list[Any]()
        for decide in decisions:
            try:
                edit = decide(document)
            except Exception as error:
                outcomes.append(error)
                continue
            outcomes.append(edit.result)
            document = document if edit.document is None else edit.document
            content = edit.attachment or content
        if document is original:
            return None, outcomes
        write = _successor(id, base, document)
        if content:
            is_small = len(content) < _COMPRESS_IN_THREAD
            packed = pack(content) if is_small else await asyncio.to_thread(pack, content)
            write.attachments = {_ATTACHMENT: Attachment(False, "application/zstd", packed)}
        return write, outcomes

    async def _write(self, writes: list[Revision], *, may_retry: bool) -> list[str]:
        """Gives the ids that are safely stored."""
        try:
            revs = await self._database.write(writes) if writes else []
        except CouchDownError as error:
            if may_retry and not isinstance(error.__cause__, TimeoutError):
                return []  # Perhaps only the reply was lost: the next read tells.
            raise
        stored = []
        for write, rev in zip(writes, revs, strict=False):
            if rev:
                stored.append(write.id)
                write.rev, write.attachments = rev, _STUB if write.attachments else {}
                self._mirror.remember(write)
        return stored

    async def _read_for_callers(self, ids: list[str]) -> list[Revision | None]:
        found = await self._read(list(set(ids)))
        return [found[id] for id in ids]

    async def _read(
        self, ids: Sequence[str], *, attachments: bool = False
    ) -> dict[str, Revision | None]:
        found: dict[str, Revision | None] = {}
        for attempt in range(_ATTEMPTS):
            await _back_off(attempt - 1)
            leaves = await self._database.read(ids, attachments=attachments) if ids else {}
            ids = [id for id in ids if len(leaves[id]) > 1]
            found |= {id: next(iter(live), None) for id, live in leaves.items()}
            if not ids:
                return found
            await asyncio.gather(*(self._resolve(leaves[id]) for id in ids))
        raise UnavailableError("The database's nodes disagree. Try again shortly.")

    async def _resolve(self, leaves: list[Revision]) -> None:
        """Stores the merger before it deletes a leaf, so that a crash between loses nothing."""
        leaves.sort(key=lambda leaf: (generation(leaf.rev), leaf.rev))
        versions: list[Any] = [self._document(leaf) for leaf in leaves]
        keeper, merged = self._schema.merge(versions)
        kept = next(
            leaf for leaf, version in zip(leaves, versions, strict=True) if version is keeper
        )
        log.warning("Merging %d versions of %s", len(leaves), kept.id)
        await self._database.repair(kept.id)
        if (await self._database.write([_successor(kept.id, kept, merged)]))[0]:
            for leaf in leaves:
                if leaf is not kept:
                    await self._database.write([Revision(leaf.id, leaf.rev, deleted=True)])

    async def _catch_up(self, waiting: list[None]) -> list[None]:
        await self._follower.catch_up()
        return waiting


async def _back_off(races: int) -> None:
    if races > 0:
        await asyncio.sleep(random.uniform(0, 0.01 * races**2))


def _successor(id: str, base: Revision | None, document: object) -> Revision:
    return Revision(
        id,
        rev=base.rev if base else None,
        attachments=_STUB if base and base.attachments else {},
        format=FORMAT,
        data=msgspec.Raw(msgspec.json.encode(document)),
    )
