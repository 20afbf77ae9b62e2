"""Documents in CouchDB: compare-and-swap in group commits, merges of conflicts, and an index."""

import asyncio
import dataclasses
import logging
import math
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from arcdock.kernel.batching import Batcher
from arcdock.kernel.compression import pack, unpack
from arcdock.kernel.edits import ATTACHMENT, Decide
from arcdock.kernel.errors import ArcdockError, UnavailableError
from arcdock.store.commit import Commit
from arcdock.store.compaction import compact
from arcdock.store.conflicts import ATTEMPTS, Conflicts, MinorityWrite, back_off
from arcdock.store.couchdb import CouchDownError, Database, MissingAttachmentError
from arcdock.store.feed import Follower
from arcdock.store.mirror import BEING_BUILT, Mirror, Row, Table
from arcdock.store.revisions import STUB, Attachment, Position, Revision, Written

log = logging.getLogger(__name__)

# Every document is written in this format, which an earlier release refuses to overwrite. Each
# format only adds fields and values, so one model reads all.
FORMAT = 3

_INDEX_WAIT_SECONDS = 20
_COMPRESS_IN_THREAD = 1 << 20
# A larger group commit is sent in parts, so that CouchDB stores one while the next is prepared.
_WRITTEN_AT_ONCE = 50


@dataclass(frozen=True)
class Schema[D]:
    model: type[D]
    # Takes the versions that a cluster let diverge. Returns the one whose attachment stays, and the
    # merged document. It must not depend on their order.
    merge: Callable[[Sequence[D]], tuple[D, D]]
    tables: Sequence[Table] = ()
    rows_of: Callable[[D], Iterable[Row]] = lambda document: ()
    # Given a document and a version that lost a race to it, which readers may have seen: the
    # document that takes the place of both.
    supersede: Callable[[D, D], D] = lambda document, withdrawn: document
    # For documents with several attachments or none: the name of each, the main one first, by a
    # key that stands for its content. One that is no longer named is dropped.
    attachments_of: Callable[[D], Mapping[str, str]] | None = None


def adding_tables[D](
    tables: Sequence[Table], rows_of: Callable[[D], Iterable[Row]]
) -> Callable[[Schema[D]], Schema[D]]:
    """How a feature gives the index of another feature's documents some tables of its own."""
    return lambda schema: dataclasses.replace(
        schema,
        tables=(*schema.tables, *tables),
        rows_of=lambda document: chain(schema.rows_of(document), rows_of(document)),
    )


def keep_highest[D](rank: Callable[[D], Any]) -> Callable[[Sequence[D]], tuple[D, D]]:
    """A merge that keeps one version as it is."""
    return lambda versions: (kept := max(versions, key=rank), kept)


class UnreadableError(ArcdockError):
    def __init__(self) -> None:
        super().__init__("A stored record cannot be read; a newer release may have written it.")


class Documents[D]:
    def __init__(self, database: Database, schema: Schema[D], work_dir: Path | None) -> None:
        """With no `work_dir` there is no index: documents are only read and written by id."""
        self._database = database
        self._schema = schema
        self._decode = msgspec.json.Decoder(schema.model).decode
        path = work_dir / f"{database.name}.sqlite" if work_dir else None
        self._mirror = Mirror(path, schema.tables, self._rows_of)
        self._is_mirrored = path is not None
        self._writes = Batcher(self._commit)
        self._reads = Batcher(self._read_for_callers)
        self._catch_ups = Batcher(self._catch_up, max_items=10_000)
        self._compactions = Batcher(self._compact, max_items=10_000)
        self._mirror_in_use = asyncio.Lock()
        self._purged_at = -math.inf
        # The edition of the store that the index has last caught up with.
        self._edition = ""
        self._was_built = False
        self._conflicts = Conflicts(database, self._merged, self._mirror.get)
        self._follower = Follower(database, self._mirror, self._conflicts.read)

    def change[R](self, id: str, decide: Decide[D, R], size: int = 0) -> asyncio.Future[R]:
        """Applies `decide` atomically. After UnavailableError it may or may not be stored."""
        return self._writes.submit((id, decide, time.monotonic()), size)

    async def is_replicated(self) -> bool:
        return await self._database.is_replicated()

    async def get(self, id: str) -> D | None:
        """Reads from CouchDB, never from the index."""
        return self._document(await self._reads.submit(id))

    async def is_built(self) -> bool:
        """Whether the index can be asked as it stands. It may lack the latest writes, but it has
        once had every document of this edition of the store.
        """
        return self._mirror.is_built and self._edition == await self._database.edition()

    def guess(self, id: str) -> D | None:
        return self._readable(self._mirror.get(id))

    async def with_attachments(
        self, ids: Sequence[str], *, packed: bool = False
    ) -> Iterable[tuple[D, bytes]]:
        """The documents that exist and can be read, each with its main attachment,
        unpacked lazily."""
        inflate: Callable[[bytes], bytes] = bytes if packed else unpack
        return (
            (document, inflate(_data(revision, name)) if name else b"")
            for document, revision in await self._with_data(ids)
            for name in [next(iter(self._names(document, revision).values()), None)]
        )

    async def with_named_attachments(
        self, ids: Sequence[str]
    ) -> Iterable[tuple[D, Callable[[str], bytes]]]:
        found = await self._with_data(ids)
        return [(document, partial(_inflated, revision)) for document, revision in found]

    async def _with_data(self, ids: Sequence[str]) -> list[tuple[D, Revision]]:
        found = await self._read_with_quorum(ids, attachments=True)
        return [(read, one) for one in found.values() if one and (read := self._readable(one))]

    async def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Queries the index, once it shows every write that was acknowledged before this call."""
        await self.refresh()
        return self.local(sql, values)

    async def find(self, sql: str, values: Sequence[object] = ()) -> list[D]:
        """The documents whose ids the query selects, as the index has them."""
        found = (self.mirrored(id) for (id,) in await self.query(sql, values))
        return [document for document in found if document]

    def local(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Runs a statement on the index as it stands, without catching up."""
        return self._whole_index().query(sql, values)

    def mirrored(self, id: str) -> D | None:
        return self._readable(self._whole_index().stored(id))

    async def percent_indexed(self) -> int | None:
        """None unless the index is being built from nothing."""
        if not self._mirror.is_being_filled:
            return None
        total = await self._database.count()
        return min(99, 100 * self._mirror.count() // max(total, 1))

    async def refresh_if_busy(self) -> None:
        """Catches up only after this replica's own writes, so that the next query waits less."""
        if self._mirror.has_recent:
            await self.refresh()

    async def refresh(self) -> None:
        try:
            await asyncio.wait_for(self._catch_ups.submit(None), _INDEX_WAIT_SECONDS)
        except TimeoutError:
            raise UnavailableError(BEING_BUILT) from None

    async def compact(self) -> None:
        """Returns once CouchDB's files lack what was overwritten before the call."""
        await self._compactions.submit(None)

    async def purge_index(self, since: float) -> None:
        """Returns once the index's file lacks what was overwritten before that monotonic time."""
        async with self._mirror_in_use:
            if self._purged_at < since and self._is_mirrored:
                began = time.monotonic()
                await self._follower.catch_up()
                await self._mirror.rewrite()
                self._purged_at = began

    def positions(self) -> dict[str, Position]:
        """How far the index has followed each copy of the database."""
        return self._mirror.positions()

    def close(self) -> None:
        self._mirror.close()

    def _whole_index(self) -> Mirror:
        """A caller refreshes the index and then reads it. If it is emptied in between, as when
        shards move, the caller must not conclude that documents are gone."""
        if self._was_built and not self._mirror.is_built:
            raise UnavailableError(BEING_BUILT)
        return self._mirror

    def _document(self, revision: Revision | None) -> D | None:
        if revision is None:
            return None
        try:
            if 1 <= revision.format <= FORMAT:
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
        commits: defaultdict[str, Commit[D]] = defaultdict(Commit)
        places = []
        for id, decide, _ in changes:
            places.append((commits[id], len(commits[id].decisions)))
            commits[id].decisions.append(decide)
        failure = UnavailableError("The database is too busy. Try again shortly.")

        async def store(part: dict[str, Commit[D]]) -> None:
            nonlocal failure
            try:
                await self._try_until_done(part, began=changes[0][2])
            except UnavailableError as error:
                failure = error

        await asyncio.gather(*map(store, map(dict, batched(commits.items(), _WRITTEN_AT_ONCE))))
        return [commit.result(index, failure) for commit, index in places]

    async def _try_until_done(self, commits: dict[str, Commit[D]], began: float) -> None:
        """Builds on the index's copy first: if that is stale, the write fails and is redone."""
        # A cluster always reads first: on a node that lags, a stale write would succeed and start a
        # branch.
        replicated = await self._database.is_replicated()
        # After a restore it reads first too: a stale write would bring back a document that the
        # restore took away.
        is_restored = self._edition != await self._database.edition(writes=True)
        for attempt in range(ATTEMPTS):
            is_read = attempt or replicated or is_restored or not self._is_mirrored
            if is_read:
                own = {id: commit.minority for id, commit in commits.items() if commit.minority}
                if own:  # A node that is cut off would show its own write, and no rival.
                    await self._database.require_quorum()
                bases = await self._conflicts.read(list(commits), own=own)
            else:
                bases = {id: self._mirror.get(id) for id in commits}
            planned, unwritten = [], []
            for id, commit in commits.items():
                parent = commit.continue_from(bases[id])
                if plan := await self._plan(id, bases[id], commit):
                    document, write = plan
                    write.salt = secrets.token_hex(4) if replicated else ""
                    planned.append((commit, parent, document, write))
                # Nothing is written that would fail on a stale copy, so the result needs a fresh
                # read.
                elif is_read:
                    unwritten.append(commit)
            if unwritten:
                await self._database.require_quorum()
            for commit in unwritten:
                # In a cluster, the read also needs a quorum check before it. That is rarely needed,
                # so it is got by going round once more.
                commit.is_done, commit.had_quorum = commit.had_quorum or not replicated, True
            self._database.pauses.require_none_since(began)
            rows = await self._write([write for *_, write in planned], may_retry=attempt < 2)
            if not replicated and any(row and row.accepted for row in rows):
                # Only a cluster answers so: a single node has just become one.
                replicated = True
                await self._database.read_shard_map()
            for (commit, parent, document, write), row in zip(planned, rows, strict=True):
                # In a cluster, a read may show a write that only one node holds. So once written,
                # the document is written again even if unchanged, until a quorum has it.
                commit.has_written = replicated
                if row is None:
                    commit.is_uncertain |= replicated
                elif row.is_confirmed:
                    await self._confirm(commit, replace(write, rev=row.rev))
                elif row.rev:
                    commit.minority.append(MinorityWrite(row.rev, parent, document))
            commits = {id: commit for id, commit in commits.items() if not commit.is_done}
            if not commits:
                return
            if replicated and attempt:
                await asyncio.gather(*map(self._database.repair, commits))
            await back_off(attempt)

    async def _plan(
        self, id: str, base: Revision | None, commit: Commit[D]
    ) -> tuple[D, Revision] | None:
        """Folds all changes to one document into one write."""
        try:
            original = document = self._document(base)
        except UnreadableError as error:
            commit.outcomes = [error] * len(commit.decisions)
            return None
        contents, commit.outcomes = {}, []
        for decide in commit.decisions:
            try:
                edit = decide(document)
            except Exception as error:
                commit.outcomes.append(error)
                continue
            commit.outcomes.append(edit.result)
            document = document if edit.document is None else edit.document
            if edit.attachment and document:
                contents[next(iter(self._names(document).values()))] = edit.attachment
        if document is None or (document is original and not commit.has_written):
            return None
        for lost in commit.minority:
            document = self._schema.supersede(document, lost.document)
        write = self._successor(id, base, document)
        for name in self._names(document).values() if contents else ():
            if content := contents.get(name):
                is_small = len(content) < _COMPRESS_IN_THREAD
                packed = pack(content) if is_small else await asyncio.to_thread(pack, content)
                write.attachments[name] = Attachment(False, "application/zstd", packed)
        return document, write

    async def _write(self, writes: list[Revision], *, may_retry: bool) -> Sequence[Written | None]:
        """Each write's result, or None if the reply was lost. The next read then tells."""
        try:
            return await self._database.write(writes) if writes else []
        except CouchDownError as error:
            is_catching_up = isinstance(error, MissingAttachmentError)
            if is_catching_up or (may_retry and not isinstance(error.__cause__, TimeoutError)):
                return [None] * len(writes)
            raise

    async def _confirm(self, commit: Commit[D], stored: Revision) -> None:
        stored.attachments = dict.fromkeys(stored.attachments, STUB)
        self._mirror.remember(stored)
        lost = [write for write in commit.minority if write.rev != stored.rev]
        commit.minority = []
        if lost:
            await self._conflicts.withdraw(stored.id, lost)
        # The rival may have withdrawn its write too, so a refusal that it caused is decided again.
        commit.is_done = not (lost and any(isinstance(one, Exception) for one in commit.outcomes))

    async def _read_for_callers(self, ids: list[str]) -> list[Revision | None]:
        found = await self._read_with_quorum(list(set(ids)))
        return [found[id] for id in ids]

    async def _read_with_quorum(
        self, ids: Sequence[str], *, attachments: bool = False
    ) -> dict[str, Revision | None]:
        """Checks the quorum before and after, as the node may be cut off or rejoin at
        any moment."""
        await self._database.require_quorum()
        found = await self._conflicts.read(ids, attachments=attachments)
        await self._database.require_quorum()
        return found

    def _merged(self, leaves: list[Revision]) -> Revision:
        versions: list[Any] = [self._document(leaf) for leaf in leaves]
        keeper, merged = self._schema.merge(versions)
        pairs = list(zip(leaves, versions, strict=True))
        kept = next(leaf for leaf, version in pairs if version is keeper)
        write, held = self._successor(kept.id, kept, merged), self._names(keeper, kept)
        elsewhere = {
            key: _data(leaf, name)
            for leaf, version in pairs
            for key, name in self._names(version, leaf).items()
        }
        for key, name in self._names(merged, kept).items():
            if held.get(key) != name:
                write.attachments[name] = Attachment(False, "application/zstd", elsewhere[key])
        # Replicas that merge the same leaves at once still make the same revision.
        return replace(write, salt=" ".join(str(leaf.rev) for leaf in leaves))

    def _names(self, document: D, stored: Revision | None = None) -> Mapping[str, str]:
        """The document's attachments' names.

        A plain schema has one, unless it is stored without.
        """
        if self._schema.attachments_of:
            return self._schema.attachments_of(document)
        return {"": ATTACHMENT} if stored is None or stored.attachments else {}

    def _successor(self, id: str, base: Revision | None, document: D) -> Revision:
        kept = self._names(document).values() if base and base.attachments else ()
        return Revision(
            id,
            rev=base.rev if base else None,
            attachments=dict.fromkeys(kept, STUB),
            format=FORMAT,
            data=msgspec.Raw(msgspec.json.encode(document)),
        )

    async def _catch_up(self, waiting: list[None]) -> list[None]:
        async with self._mirror_in_use:
            if (edition := await self._database.edition()) != self._edition:
                self._mirror.forget_recent()
            await self._follower.catch_up()
            self._edition, self._was_built = edition, True
            self._mirror.trim_log()
        return waiting

    async def _compact(self, waiting: list[None]) -> list[None]:
        await compact(self._database)
        return waiting


def _data(revision: Revision, name: str) -> bytes:
    return revision.attachments[name].data or b""


def _inflated(revision: Revision, name: str) -> bytes:
    return unpack(_data(revision, name))
