"""Copies documents out of an installation's databases and back in, whatever their schema."""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from arcdock.contracts.backups import DATABASE_NAME, MEDIA_TYPE, Document, Version
from arcdock.kernel.batching import chunks
from arcdock.store.couchdb import Couch, CouchDownError, Database
from arcdock.store.documents import FORMAT
from arcdock.store.revisions import Copy, Revision, is_quorum

_PAGE_DOCUMENTS = 200
_PAGE_BYTES = 4 << 20


class _Stub(Struct):
    length: int


class _Outline(Struct):
    data: Raw = Raw()
    attachments: dict[str, _Stub] = field(name="_attachments", default_factory=dict)


class _Row(Struct):
    id: str
    doc: _Outline

    @property
    def size(self) -> int:
        return len(self.doc.data) + sum(stub.length for stub in self.doc.attachments.values())


class _Rows(Struct):
    rows: list[_Row]


class _Cluster(Struct):
    q: int


class _Info(Struct):
    doc_count: int
    cluster: _Cluster


class Databases:
    """All databases, by their names without the prefix.

    It bypasses the fence so that it works during a restore, and so must not serve clients.
    """

    format = FORMAT

    def __init__(self, couch: Couch) -> None:
        self._couch = couch
        self._opened: dict[str, Database] = {}
        self.absent_nodes = couch.absent_nodes

    async def names(self) -> list[str]:
        start = f"{self._couch.prefix}_"
        every = msgspec.json.decode(await self._couch.request("GET", "_all_dbs"), type=list[str])
        ours = (name.removeprefix(start) for name in every if name.startswith(start))
        return list(filter(DATABASE_NAME.fullmatch, ours))

    async def count(self, name: str) -> int:
        database = self._database(name)
        return (await database.ask(_Info, database.name)).doc_count

    async def empty(self, name: str) -> None:
        """Makes the database anew, with as many shards as the operator gave it."""
        database = self._database(name)
        shards = (await database.ask(_Info, database.name)).cluster.q
        self._opened.pop(name, None)
        await self._couch.delete(database.name)
        await self._couch.create(database.name, shards)

    async def read(self, name: str, after: str) -> tuple[list[Document], str | None]:
        """The documents whose ids follow `after`, and the id from which to go on, if any."""
        database = self._database(name)
        rows = await _rows_after(database, after)
        if not rows:
            return [], None
        limits = {"max_items": _PAGE_DOCUMENTS, "max_bytes": _PAGE_BYTES}
        taken = next(chunks(rows, lambda row: row.size, **limits))
        # An id with an underscore in front is CouchDB's own, such as that of someone's view.
        ids = [row.id for row in taken if not row.id.startswith("_")]
        found = await database.read(ids, attachments=True) if ids else {}
        await database.require_quorum()
        documents = [Document(id, list(map(_version, live))) for id, live in found.items() if live]
        is_last = len(taken) == len(rows) < _PAGE_DOCUMENTS
        return documents, None if is_last else taken[-1].id

    async def lacking(self, name: str, documents: Sequence[Document]) -> list[Document]:
        """The documents that the database lacks, or holds with other content."""
        found = await self._database(name).read([one.id for one in documents], attachments=True)
        return [one for one in documents if one.versions != list(map(_version, found[one.id]))]

    async def write(self, name: str, documents: Sequence[Document], salt: str) -> None:
        """Stores each version beside those that the document has. With the same `salt`, a
        repetition stores nothing more.

        The revisions are new ones, by which each index sees that it must be built again.
        """
        database = self._database(name)
        await database.copies()  # This creates it.
        revisions = [
            _as_stored(one.id, version, f"{salt} {place}")
            for one in documents
            for place, version in enumerate(one.versions)
        ]
        body = {"docs": revisions, "new_edits": False}
        reply = await self._couch.request("POST", f"{database.name}/_bulk_docs", body, quorum=True)
        if faults := [row for row in msgspec.json.decode(reply) if "error" in row]:
            raise CouchDownError("The database refuses a document.") from OSError(faults[0])

    def _database(self, name: str) -> Database:
        if name not in self._opened:
            self._opened[name] = Database(self._couch, name, is_fenced=False)
        return self._opened[name]


async def _rows_after(database: Database, after: str) -> list[_Row]:
    """Lists documents by joining the lists of most copies.

    A cluster's own list comes from one copy, which may lack an acknowledged write.
    """
    start = msgspec.json.encode(f"{after}\0" if after else "").decode()
    query = {"start_key": start, "limit": str(_PAGE_DOCUMENTS), "include_docs": "true"}

    async def ask(copy: Copy) -> tuple[Copy, _Rows]:
        return copy, await database.ask(_Rows, f"{copy.path}/_all_docs", **query)

    copies = await database.read_shard_map()
    asked = [asyncio.create_task(ask(copy)) for copy in copies]
    answered, rows, failure = [], dict[str, _Row](), CouchDownError()
    try:
        for answer in asyncio.as_completed(asked):
            try:
                copy, listed = await answer
            except CouchDownError as error:
                failure = error
                continue
            answered.append(copy)
            rows |= {row.id: row for row in listed.rows}
            if is_quorum(answered, copies):
                return [rows[id] for id in sorted(rows)]
    finally:
        for task in asked:
            task.cancel()
    raise failure


def _version(leaf: Revision) -> Version:
    attachments = {name: one.data or b"" for name, one in leaf.attachments.items()}
    return Version(leaf.format, leaf.data, attachments)


def _as_stored(id: str, version: Version, salt: str) -> dict[str, Any]:
    # With no `revpos`, CouchDB's replicator would take an attachment for one that was sent before.
    attachments = {
        name: {"content_type": MEDIA_TYPE, "data": data, "revpos": 1}
        for name, data in version.attachments.items()
    }
    return {
        "_id": id,
        "_rev": f"1-{hashlib.sha256(salt.encode()).hexdigest()[:32]}",
        "_attachments": attachments,
        "format": version.format,
        "data": version.data,
    }
