"""The change feed: a numbered log of the ARCs' states, written when a follower asks for more.

CouchDB's own feed would show each ARC of an unchanged night, and has no order in a cluster. Here
each replica knows from its index which states the log lacks, and appends them as a batch. Only
one writer gets a batch's number, so all replicas see one order. The log holds no text of an ARC.
"""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.kernel.edits import unless_stored
from arcdock.kernel.errors import GoneError, InvalidError
from arcdock.kernel.parameters import page_token, position_in
from arcdock.store.documents import Documents, Schema
from arcdock.store.mirror import Row, Table, to_micros, where

# The most entries of a batch. An entry's position counts as if each batch were full.
_BATCH = 1000

# The index writes a row only when it differs, so `logged` stays set until the state changes.
_STATES = Table(
    "states",
    key=("arc_id",),
    values=("rdi", "state", "logged"),
    indexes=("(rdi) WHERE NOT logged",),
)
# The end of the log that `logged` speaks of.
_CHECKED = Table("checked", key=("id",), values=("cursor",))
_BATCHES = Table(
    "batches", key=("number",), values=("token", "contested"), indexes=("(number) WHERE contested",)
)
_ENTRIES = Table(
    "entries",
    key=("position",),
    values=("arc_id", "rdi", "state"),
    indexes=("(arc_id, position)", "(rdi, position)"),
)


class Batch(msgspec.Struct, frozen=True):
    number: int
    # Tells it from a batch that had its number before a restore.
    token: str
    # Each an ARC's id, its RDI and its state.
    entries: list[tuple[str, str, str]]
    # A cluster stored a rival beside it, which a follower may have read in its place.
    contested: bool = False


class _Cursor(NamedTuple):
    position: int = -1
    # The token of the position's batch, and how many batches up to it are contested.
    seal: str = ""


def _state_of(arc: Arc) -> str:
    """It never comes back, even where a status does."""
    since = max(arc.last_changed, arc.missing_since or arc.active_since)
    return f"{arc.revision}{arc.status[0]}{to_micros(since):x}"


def with_state_table(schema: Schema[Arc]) -> Schema[Arc]:
    def rows_of(arc: Arc) -> Iterator[Row]:
        yield from schema.rows_of(arc)
        yield _STATES, (arc.arc_id, arc.rdi, _state_of(arc), False)

    return replace(schema, tables=(*schema.tables, _STATES, _CHECKED), rows_of=rows_of)


def _batch_rows(batch: Batch) -> Iterator[Row]:
    yield _BATCHES, (batch.number, batch.token, batch.contested)
    for position, entry in enumerate(batch.entries, batch.number * _BATCH):
        yield _ENTRIES, (position, *entry)


def _contested(batch: Batch, _: object = None) -> Batch:
    return msgspec.structs.replace(batch, contested=True)


def _merge(versions: Sequence[Batch]) -> tuple[Batch, Batch]:
    kept = max(versions, key=lambda batch: (batch.token, batch.contested))
    return kept, _contested(kept)


CHANGE_DOCUMENTS = Schema(Batch, _merge, (_BATCHES, _ENTRIES), _batch_rows, _contested)


class LoggedChanges:
    def __init__(self, arcs: Documents[Arc], log: Documents[Batch]) -> None:
        self._arcs = arcs
        self._log = log

    async def page(
        self, rdis: frozenset[str] | None, after: str, size: int
    ) -> tuple[list[Arc], str]:
        cursor, found, is_logged = _parsed(after), dict[str, Arc](), False
        while True:
            # In this order, the ARCs are no older than what the log says of them.
            await self._log.refresh()
            await self._arcs.refresh()
            if self._cursor_at(cursor.position) != cursor:
                raise GoneError("The store was restored since this cursor. Start again without it.")
            cursor = self._read(rdis, cursor, found, size)
            if len(found) == size or (found and is_logged):
                return list(found.values()), page_token(cursor)
            batch, has_more = self._next_batch(rdis)
            if batch:
                await self._log.change(f"{batch.number:012}", unless_stored(batch))
            elif not has_more:
                return list(found.values()), page_token(cursor)
            is_logged = not has_more

    def _read(
        self, rdis: frozenset[str] | None, cursor: _Cursor, found: dict[str, Arc], size: int
    ) -> _Cursor:
        """Fills `found`. An entry of a state that has passed is left out: a later one follows."""
        (condition, values), position = where(rdi=rdis), cursor.position
        while len(found) < size:
            entries = self._log.local(
                f"SELECT position, arc_id, state FROM entries WHERE {condition} AND position > ?"
                " ORDER BY position LIMIT ?",
                [*values, position, size - len(found)],
            )
            if not entries:
                return self._end()
            for _, arc_id, state in entries:
                if (arc := self._arcs.mirrored(arc_id)) and _state_of(arc) == state:
                    found[arc_id] = arc
            position = entries[-1][0]
        return self._cursor_at(position)

    def _next_batch(self, rdis: frozenset[str] | None) -> tuple[Batch | None, bool]:
        """States that the log lacks, and whether more may follow. Notes those that it has."""
        end = self._end()
        for (token,) in self._arcs.local("SELECT cursor FROM checked"):
            if self._cursor_at((checked := _parsed(token)).position) != checked:
                self._arcs.local("UPDATE states SET logged = 0")
        self._arcs.local("REPLACE INTO checked VALUES (0, ?)", [page_token(end)])
        condition, values = where(rdi=rdis)
        states = self._arcs.local(
            f"SELECT arc_id, rdi, state FROM states WHERE NOT logged AND {condition} LIMIT ?",
            [*values, _BATCH],
        )
        newest = "SELECT state FROM entries WHERE arc_id = ? ORDER BY position DESC LIMIT 1"
        lacking = [row for row in states if self._log.local(newest, row[:1]) != [row[2:]]]
        self._arcs.local(
            "UPDATE states SET logged = 1 WHERE arc_id IN (SELECT value FROM json_each(?))",
            [msgspec.json.encode([row[0] for row in set(states) - set(lacking)]).decode()],
        )
        batch = Batch(end.position // _BATCH + 1, uuid.uuid4().hex[:12], lacking)
        return batch if lacking else None, len(states) == _BATCH

    def _end(self) -> _Cursor:
        [(position,)] = self._log.local("SELECT coalesce(max(position), -1) FROM entries")
        return self._cursor_at(position)

    def _cursor_at(self, position: int) -> _Cursor:
        seals = self._log.local(
            "SELECT token || (SELECT count(*) FROM batches WHERE contested AND number <= ?1)"
            " FROM batches WHERE number = ?1",
            [position // _BATCH],
        )
        return _Cursor(position, *(seals[0] if seals else ()))


def _parsed(token: str) -> _Cursor:
    invalid = InvalidError.at("after", type="cursor", msg="Use the cursor of the page before")
    try:
        cursor = position_in(token, _Cursor) if token else _Cursor()
    except InvalidError:
        raise invalid from None
    if cursor != _Cursor() and not (cursor.seal and 0 <= cursor.position < 2**62):
        raise invalid
    return cursor
