"""A table in the ARCs' index, which tells which ARCs the search index has yet to read."""

from collections.abc import Iterator, Sequence
from hashlib import blake2s
from typing import Any

import msgspec

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table, where

_OWED, _URGENT = 1, 2
# The index writes a row only when it differs, so `owed` stays cleared until the state changes.
_UNINDEXED = Table(
    "unindexed",
    key=("rdi", "identifier"),
    values=("arc_id", "state", "priority", "owed"),
    indexes=("(rdi, identifier) WHERE owed", f"(owed) WHERE owed = {_URGENT}"),
)
_OWED_ROWS = "unindexed INDEXED BY unindexed_0 WHERE owed"
_INDEX = Table("search_index", key=("id",), values=("token",))


def _state_of(arc: Arc) -> bytes:
    page = arc.source and (arc.source.url, arc.source.digest)
    state = (arc.revision, arc.fingerprint.hash, arc.status, arc.sync.state, arc.sync.url, page)
    return blake2s(msgspec.json.encode(state), digest_size=8).digest()


def _rows_of(arc: Arc) -> Iterator[Row]:
    priority = _URGENT if arc.status is ArcStatus.ERASED else _OWED
    yield _UNINDEXED, (arc.rdi, arc.identifier, arc.arc_id, _state_of(arc), priority, priority)


with_backlog_table = adding_tables((_UNINDEXED, _INDEX), _rows_of)


class MirroredBacklog:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents
        self._own_changes = 0
        self.refresh = documents.refresh

    def token(self) -> str | None:
        return next((token for (token,) in self._sql("SELECT token FROM search_index")), None)

    def restart(self, token: str) -> None:
        self._sql("UPDATE unindexed SET owed = priority WHERE NOT owed")
        self._sql("REPLACE INTO search_index VALUES (0, ?)", token)

    def counts(self, rdis: frozenset[str] | None) -> dict[str, int]:
        condition, values = where(rdi=rdis)
        sql = f"SELECT rdi, count(*) FROM {_OWED_ROWS} AND {condition} GROUP BY rdi"
        return dict(self._sql(sql, *values))

    def last(self, rdi: str) -> str:
        [(last,)] = self._sql(f"SELECT max(identifier) FROM {_OWED_ROWS} AND rdi = ?", rdi)
        return last or ""

    def owed(self, rdi: str, after: str, limit: int) -> list[Arc]:
        return self._arcs_where(
            f"{_OWED_ROWS} AND rdi = ? AND identifier > ? ORDER BY identifier LIMIT ?",
            *(rdi, after, limit),
        )

    def erased(self, limit: int) -> list[Arc]:
        return self._arcs_where(f"unindexed WHERE owed = {_URGENT} LIMIT ?", limit)

    def settle(self, arcs: Sequence[Arc]) -> None:
        if arcs:
            self._own_changes += len(arcs)
            self._sql(
                "UPDATE unindexed SET owed = 0 FROM (VALUES (?, ?, ?)"
                f"{', (?, ?, ?)' * (len(arcs) - 1)}) WHERE (rdi, identifier, state)"
                " = (column1, column2, column3)",
                *(value for arc in arcs for value in (arc.rdi, arc.identifier, _state_of(arc))),
            )

    def activity(self) -> int:
        [(changes,)] = self._sql("SELECT total_changes()")
        return int(changes) - self._own_changes

    def arcs(self, arc_ids: Sequence[str]) -> list[Arc]:
        return list(filter(None, map(self._documents.mirrored, arc_ids)))

    def _arcs_where(self, source: str, *values: object) -> list[Arc]:
        return self.arcs([id for (id,) in self._sql(f"SELECT arc_id FROM {source}", *values)])

    def _sql(self, sql: str, *values: object) -> list[Any]:
        return self._documents.local(sql, values)
