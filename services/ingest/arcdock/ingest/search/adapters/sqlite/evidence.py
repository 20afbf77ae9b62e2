"""The part of the search index that finds the ARCs which a record resembles."""

from collections.abc import Collection, Iterable
from hashlib import blake2s

import msgspec

from arcdock.contracts.submission import Source
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.sources.identity.evidence import Evidence, arc_signs, keys_to_look_up
from arcdock.store.index_file import Connection, IndexFile
from arcdock.store.mirror import json_list

SCHEMA = """
CREATE TABLE evidence (id INTEGER PRIMARY KEY, of_crate, keys);
CREATE TABLE evidence_keys (key, id, PRIMARY KEY (key, id)) WITHOUT ROWID;
"""
# A few ARCs with a key are enough to show that it is shared, and so identifies none of them.
_NEWEST_WITH_KEY = "SELECT id FROM evidence_keys WHERE key = asked.value ORDER BY id DESC LIMIT 8"
_FIND = f"""
SELECT arc_id, of_crate FROM arcs JOIN evidence USING (id) WHERE id IN (
    SELECT found.id FROM json_each(?) asked
    CROSS JOIN evidence found ON found.id IN ({_NEWEST_WITH_KEY})
    UNION SELECT id FROM arcs WHERE arc_id IN (SELECT value FROM json_each(?))
)"""

_encode = msgspec.msgpack.encode
_row = msgspec.msgpack.Decoder(tuple[Source, str, str, str, tuple[str, ...]]).decode
_keys = msgspec.msgpack.Decoder(set[int]).decode


class SqliteEvidenceIndex:
    def __init__(self, file: IndexFile) -> None:
        self._file = file

    async def find(
        self, rdi: str, keys: Collection[str], arc_ids: Collection[str] = ()
    ) -> dict[str, Evidence]:
        return await self._file.run(_find, rdi, keys, arc_ids)


def _find(
    db: Connection, rdi: str, keys: Collection[str], arc_ids: Collection[str]
) -> dict[str, Evidence]:
    lists = (json_list(one) for one in (_numbers(rdi, keys), arc_ids))
    return {arc_id: Evidence(*_row(blob)) for arc_id, blob in db.execute(_FIND, tuple(lists))}


def put(db: Connection, arc: Arc, of_crate: Evidence | None) -> None:
    """Indexes an ARC's signs. `of_crate` is None if only its source may have changed."""
    query = "SELECT id, of_crate, keys FROM arcs LEFT JOIN evidence USING (id) WHERE arc_id = ?"
    id, stored, stored_keys = db.execute(query, (arc.arc_id,)).fetchone()
    if not (evidence := of_crate or (stored and Evidence(*_row(stored)))):
        return
    signs = arc_signs(arc.identifier, evidence.beside(arc.source))
    keys = _numbers(arc.rdi, keys_to_look_up(signs))
    old = _keys(stored_keys) if stored else set()
    if of_crate or keys != old:
        row = _encode((evidence.source, evidence.title, evidence.description, "", evidence.traits))
        db.execute("REPLACE INTO evidence VALUES (?, ?, ?)", (id, row, _encode(keys)))
        _delete_keys(db, id, old - keys)
        db.executemany("INSERT INTO evidence_keys VALUES (?, ?)", [(key, id) for key in keys - old])


def delete(db: Connection, id: int) -> None:
    for (keys,) in db.execute("DELETE FROM evidence WHERE id = ? RETURNING keys", (id,)).fetchall():
        _delete_keys(db, id, _keys(keys))


def _delete_keys(db: Connection, id: int, keys: Iterable[int]) -> None:
    db.executemany("DELETE FROM evidence_keys WHERE key = ? AND id = ?", [(k, id) for k in keys])


def _numbers(rdi: str, keys: Iterable[str]) -> set[int]:
    """Hashes keys to numbers, which keep the table small.

    A collision only finds an ARC too many.
    """
    digests = (blake2s(f"{rdi} {key}".encode(), digest_size=6).digest() for key in keys)
    return {int.from_bytes(digest, signed=True) for digest in digests}
