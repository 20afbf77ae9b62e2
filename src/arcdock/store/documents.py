"""Documents in CouchDB: compare-and-swap in group commits, conflicts merged, queries mirrored."""

import asyncio
import logging
import secrets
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
from arcdock.store.commit import Commit
from arcdock.store.conflicts import ATTEMPTS, Conflicts, MinorityWrite, back_off
from arcdock.store.couchdb import CouchDownError, Database
from arcdock.store.feed import Follower
from arcdock.store.mirror import BEING_BUILT, Mirror, Row, Table
from arcdock.store.pauses import PauseDetector
from arcdock.store.revisions import (
    Attachment,
    Revision,
    Written,
)

log = logging.getLogger(__name__)

# The version of everything that is stored. A change needs a reader for each earlier one.
FORMAT = 1

_ATTACHMENT = "content"
_STUB = {_ATTACHMENT: Attachment(stub=True)}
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
    # Given a document and a version that lost a race to it, which readers may have seen: the
    # document that takes the place of both.
    supersede: Callable[[D, D], D] = lambda document, withdrawn: document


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
        self._conflicts = Conflicts(database, self._merged)
        self._follower = Follower(database, self._mirror, self._conflicts.read)
        self._pauses = PauseDetector()

    def change[R](self, id: str, decide: Decide[D, R], size: int = 0) -> asyncio.Future[R]:
        """Applies `decide` atomically. After UnavailableError it may or may not be stored."""
        return self._writes.submit((id, decide, time.monotonic()), size)

    async def get(self, id: str) -> D | None:
        """Reads from CouchDB, never from the mirror."""
        return self._document(await self._reads.submit(id))

    async def with_attachments(
        self, ids: Sequence[str], *, packed: bool = False
    ) -> Iterable[tuple[D, bytes]]:
        """Those that exist and can be read. Each is inflated only when it is reached."""
        found = await self._read_with_quorum(ids, attachments=True)
        inflate: Callable[[bytes], bytes] = bytes if packed else unpack
        return (
            (document, inflate(revision.attachments[_ATTACHMENT].data or b""))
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
        commits: defaultdict[str, Commit[D]] = defaultdict(Commit)
        places = []
        for id, decide, _ in changes:
            places.append((commits[id], len(commits[id].decisions)))
            commits[id].decisions.append(decide)
        failure = UnavailableError("The database is too busy. Try again shortly.")
        try:
            await self._try_until_done(commits, began=changes[0][2])
        except UnavailableError as error:
            failure = error
        return [commit.result(index, failure) for commit, index in places]

    async def _try_until_done(self, commits: dict[str, Commit[D]], began: float) -> None:
        """Builds on the mirror's copy first: if that is stale, the write fails and is redone."""
        # In a cluster it would not fail on a node that lags, and would start a stale branch there.
        replicated = await self._database.is_replicated()
        for attempt in range(ATTEMPTS):
            if attempt or replicated:
                own = {id: commit.minority for id, commit in commits.items() if commit.minority}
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
                elif attempt or replicated:  # With no write to prove it, only a read is trusted.
                    unwritten.append(commit)
            if unwritten:
                await self._database.require_quorum()
            for commit in unwritten:
                # The read must follow a check too. Only then is that paid for, by reading again.
                commit.is_done, commit.had_quorum = commit.had_quorum or not replicated, True
            self._pauses.require_none_since(began)
            rows = await self._write([write for *_, write in planned], may_retry=attempt < 2)
            for (commit, parent, document, write), row in zip(planned, rows, strict=True):
                # A read also shows what a single node holds; only a write proves more.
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
        content, commit.outcomes = None, []
        for decide in commit.decisions:
            try:
                edit = decide(document)
            except Exception as error:
                commit.outcomes.append(error)
                continue
            commit.outcomes.append(edit.result)
            document = document if edit.document is None else edit.document
            content = edit.attachment or content
        if document is None or (document is original and not commit.has_written):
            return None
        for lost in commit.minority:
            document = self._schema.supersede(document, lost.document)
        write = _successor(id, base, document)
        if content:
            is_small = len(content) < _COMPRESS_IN_THREAD
            packed = pack(content) if is_small else await asyncio.to_thread(pack, content)
            write.attachments = {_ATTACHMENT: Attachment(False, "application/zstd", packed)}
        return document, write

    async def _write(self, writes: list[Revision], *, may_retry: bool) -> Sequence[Written | None]:
        """None where the reply was lost: the next read tells."""
        try:
            return await self._database.write(writes) if writes else []
        except CouchDownError as error:
            if may_retry and not isinstance(error.__cause__, TimeoutError):
                return [None] * len(writes)
            raise

    async def _confirm(self, commit: Commit[D], stored: Revision) -> None:
        stored.attachments = _STUB if stored.attachments else {}
        self._mirror.remember(stored)
        lost = [write for write in commit.minority if write.rev != stored.rev]
        commit.minority = []
        if lost:
            await self._conflicts.withdraw(stored.id, lost)
        # The rival may have given way as well, so a refusal needs another look.
        commit.is_done = not (lost and any(isinstance(one, Exception) for one in commit.outcomes))

    async def _read_for_callers(self, ids: list[str]) -> list[Revision | None]:
        found = await self._read_with_quorum(list(set(ids)))
        return [found[id] for id in ids]

    async def _read_with_quorum(
        self, ids: Sequence[str], *, attachments: bool = False
    ) -> dict[str, Revision | None]:
        """Asks on both sides: the node may lose the others, or find them again, at any moment."""
        await self._database.require_quorum()
        found = await self._conflicts.read(ids, attachments=attachments)
        await self._database.require_quorum()
        return found

    def _merged(self, leaves: list[Revision]) -> Revision:
        versions: list[Any] = [self._document(leaf) for leaf in leaves]
        keeper, merged = self._schema.merge(versions)
        kept = next(
            leaf for leaf, version in zip(leaves, versions, strict=True) if version is keeper
        )
        # Replicas that merge the same leaves at once still make the same revision.
        salt = " ".join(str(leaf.rev) for leaf in leaves)
        return replace(_successor(kept.id, kept, merged), salt=salt)

    async def _catch_up(self, waiting: list[None]) -> list[None]:
        await self._follower.catch_up()
        return waiting


def _successor(id: str, base: Revision | None, document: object) -> Revision:
    return Revision(
        id,
        rev=base.rev if base else None,
        attachments=_STUB if base and base.attachments else {},
        format=FORMAT,
        data=msgspec.Raw(msgspec.json.encode(document)),
    )
