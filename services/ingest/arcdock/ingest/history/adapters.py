"""The change feed: a numbered log of the ARCs' states, written when a follower asks for more.

CouchDB's own feed would show each ARC of an unchanged night, and has no order in a cluster. Here
each replica knows from its index which states the log lacks, and appends them as a batch. Only
one writer gets a batch's number, so all replicas see one order. The log holds no text of an ARC.

An entry that a later one of its ARC replaces is never given out, and so is pruned. A cursor names
the last entry of the follower's own RDIs and holds no number, so it tells nothing of other RDIs.
"""

import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.kernel.edits import Edit, unless_stored
from arcdock.kernel.errors import GoneError, InvalidError
from arcdock.kernel.parameters import page_token, position_in
from arcdock.store.documents import Documents, Schema, adding_tables
from arcdock.store.mirror import Row, Table, json_list, to_micros, where

# The most entries of a batch.
_BATCH = 1000
_TOKEN_LENGTH = 12
# With each new batch, this many are tried for pruning. So pruning outpaces the log's growth.
_PRUNED_PER_BATCH = 4
# In a cursor, this sorts after every ARC id, and so stands for the end of a batch.
_END_OF_BATCH = "~"

# The index writes a row only when it differs, so `logged` stays set until the state changes.
_STATES = Table(
    "states",
    key=("arc_id",),
    values=("rdi", "state", "logged"),
    indexes=("(rdi) WHERE NOT logged",),
)
# The seal (see _Cursor) of the log's last batch when `logged` was set. If the log no longer has
# that seal, it was restored, and the flags are void.
_CHECKED = Table("checked", key=("id",), values=("cursor",))
_BATCHES = Table(
    "batches",
    key=("number",),
    values=("token", "contested", "entries", "pruned"),
    indexes=("(token)", "(number) WHERE contested", "(number) WHERE entries"),
)
_ENTRIES = Table(
    "entries",
    key=("number", "arc_id"),
    values=("rdi", "state"),
    indexes=("(arc_id, number)", "(rdi, number, arc_id)"),
)
_IS_REPLACED = "EXISTS (SELECT 1 FROM entries WHERE arc_id = own.arc_id AND number > own.number)"
_REPLACED = f"SELECT arc_id FROM entries AS own WHERE number = ? AND {_IS_REPLACED}"

# An ARC's id, its RDI and its state. The state is empty if the store lacks the ARC.
type _Entry = tuple[str, str, str]


class Batch(msgspec.Struct, frozen=True):
    number: int
    # Random, so that a batch is told from one that had the same number before a restore.
    token: str
    entries: list[_Entry]
    # A cluster stored a rival batch under this number, which a follower may have read instead.
    contested: bool = False
    # How many entries were taken out.
    pruned: int = 0


class _Cursor(NamedTuple):
    """The last entry that a follower has passed. Within a batch, entries go by their ARC's id."""

    arc_id: str = ""
    # The token of the entry's batch, and the count of contested batches up to it. If either
    # changes, the follower may have missed entries.
    seal: str = ""


def _state_of(arc: Arc) -> str:
    """The ARC's revision and status as one text. Its time tells a returning status from the old."""
    since = max(arc.last_changed, arc.missing_since or arc.active_since)
    return f"{arc.revision}{arc.status[0]}{to_micros(since):x}"


def _rows_of(arc: Arc) -> Iterator[Row]:
    yield _STATES, (arc.arc_id, arc.rdi, _state_of(arc), False)


with_state_table = adding_tables((_STATES, _CHECKED), _rows_of)


def _batch_rows(batch: Batch) -> Iterator[Row]:
    yield _BATCHES, (batch.number, batch.token, batch.contested, len(batch.entries), batch.pruned)
    for entry in batch.entries:
        yield _ENTRIES, (batch.number, *entry)


def _beside(kept: Batch, *rivals: Batch) -> Batch:
    """The kept batch, contested if a rival has another token. Pruning does not change a token."""
    contested = any(one.contested or one.token != kept.token for one in (kept, *rivals))
    return msgspec.structs.replace(kept, contested=contested)


def _merge(versions: Sequence[Batch]) -> tuple[Batch, Batch]:
    kept = max(versions, key=lambda batch: (batch.token, batch.contested, batch.pruned))
    return kept, _beside(kept, *versions)


def _without(token: str, arc_ids: set[str], stored: Batch | None) -> Edit[Batch, None]:
    if stored is None or stored.token != token:
        return Edit(None)
    left = [entry for entry in stored.entries if entry[0] not in arc_ids]
    pruned = stored.pruned + len(stored.entries) - len(left)
    return Edit(None, msgspec.structs.replace(stored, entries=left, pruned=pruned))


CHANGE_DOCUMENTS = Schema(Batch, _merge, (_BATCHES, _ENTRIES), _batch_rows, _beside)


class LoggedChanges:
    def __init__(self, arcs: Documents[Arc], log: Documents[Batch]) -> None:
        self._arcs = arcs
        self._log = log

    async def page(
        self, rdis: frozenset[str] | None, after: str, size: int
    ) -> tuple[list[Arc], str]:
        given, cursor, found, is_logged = _parsed(after), None, dict[str, Arc](), False
        while True:
            # The log is refreshed first, so that the ARCs are no older than its entries.
            await self._log.refresh()
            await self._arcs.refresh()
            cursor, owed = self._read(rdis, cursor or self._cursor_for(*given), found, size)
            if len(found) == size or (found and is_logged):
                return list(found.values()), page_token(cursor)
            batch, has_more = self._next_batch(rdis, owed)
            if batch:
                await self._log.change(_id_of(batch.number), unless_stored(batch))
                await self._prune()
            elif not has_more:
                return list(found.values()), page_token(cursor)
            is_logged = not has_more

    def _read(
        self, rdis: frozenset[str] | None, cursor: _Cursor, found: dict[str, Arc], size: int
    ) -> tuple[_Cursor, _Entry | None]:
        """Fills `found`, and returns the new cursor and the entry that must be logged to go on.

        An entry that differs from its ARC is passed only once a newer one follows. It may be the
        index that is outdated, as can happen in a cluster while shards move.
        """
        number, arc_id = self._number_of(cursor.seal), cursor.arc_id
        if number is None:
            raise GoneError("The store was restored since this cursor. Start again without it.")
        condition, values = where(rdi=rdis)
        while len(found) < size and (
            entries := self._log.local(
                f"SELECT number, arc_id, rdi, state, {_IS_REPLACED} FROM entries AS own"
                f" WHERE {condition} AND (number, arc_id) > (?, ?) ORDER BY number, arc_id LIMIT ?",
                [*values, number, arc_id, size - len(found)],
            )
        ):
            for its_number, id, rdi, state, is_replaced in entries:
                arc = self._arcs.mirrored(id)
                present = _state_of(arc) if arc else ""
                if present != state and not is_replaced:
                    return _Cursor(arc_id, self._seal_of(number)), (id, rdi, present)
                if arc and present == state:
                    found[id] = arc
                number, arc_id = its_number, id
        return _Cursor(arc_id, self._seal_of(number)), None

    def _next_batch(
        self, rdis: frozenset[str] | None, owed: _Entry | None
    ) -> tuple[Batch | None, bool]:
        """A batch of the states that the log lacks, and whether more may follow.

        It also flags the states that the log has as `logged`.
        """
        [(last,)] = self._log.local("SELECT coalesce(max(number), -1) FROM batches")
        for (seal,) in self._arcs.local("SELECT cursor FROM checked"):
            if self._number_of(seal) is None:
                self._arcs.local("UPDATE states SET logged = 0")
        self._arcs.local("REPLACE INTO checked VALUES (0, ?)", [self._seal_of(last)])
        condition, values = where(rdi=rdis)
        states = self._arcs.local(
            f"SELECT arc_id, rdi, state FROM states WHERE NOT logged AND {condition} LIMIT ?",
            [*values, _BATCH],
        )
        newest = "SELECT state FROM entries WHERE arc_id = ? ORDER BY number DESC LIMIT 1"
        lacking = [row for row in states if self._log.local(newest, row[:1]) != [row[2:]]]
        self._arcs.local(
            "UPDATE states SET logged = 1 WHERE arc_id IN (SELECT value FROM json_each(?))",
            [json_list([row[0] for row in set(states) - set(lacking)])],
        )
        if owed and owed not in lacking:
            lacking.append(owed)
        batch = Batch(last + 1, uuid.uuid4().hex[:_TOKEN_LENGTH], lacking)
        return batch if lacking else None, len(states) == _BATCH

    async def _prune(self) -> None:
        """Rewrites a batch once half of it is replaced. An empty one stays for its cursors."""
        sql = "SELECT number, token, entries FROM batches WHERE entries ORDER BY random() LIMIT ?"
        for number, token, entries in self._log.local(sql, [_PRUNED_PER_BATCH]):
            replaced = {arc_id for (arc_id,) in self._log.local(_REPLACED, [number])}
            if 2 * len(replaced) >= entries:
                await self._log.change(_id_of(number), partial(_without, token, replaced))

    def _seal_of(self, number: int) -> str:
        """The seal of a batch (see _Cursor). Empty for the start of the log."""
        seals = self._log.local(
            "SELECT token || (SELECT count(*) FROM batches WHERE contested AND number <= ?1)"
            " FROM batches WHERE number = ?1",
            [number],
        )
        return str(seals[0][0]) if seals else ""

    def _number_of(self, seal: str) -> int | None:
        """The number of the seal's batch, or None if the log up to it has changed since."""
        sql = "SELECT number FROM batches WHERE token = ?"
        [(number,)] = self._log.local(sql, [seal[:_TOKEN_LENGTH]]) or [(-1,)]
        return number if self._seal_of(number) == seal else None

    def _cursor_for(self, place: str | int, seal: str) -> _Cursor:
        """Also reads format 2's cursors, which hold a number.

        One inside a batch repeats the batch.
        """
        if isinstance(place, str):
            return _Cursor(place, seal)
        sql = "SELECT 1 FROM batches WHERE number = ? AND entries + pruned <= ? + 1"
        is_last = place >= 0 and self._log.local(sql, divmod(place, _BATCH))
        return _Cursor(_END_OF_BATCH if is_last else "", seal)


def _id_of(number: int) -> str:
    return f"{number:012}"


def _parsed(token: str) -> tuple[str | int, str]:
    invalid = InvalidError.at("after", type="cursor", msg="Use the cursor of the page before")
    try:
        place, seal = position_in(token, tuple[str | int, str]) if token else _Cursor()
    except InvalidError:
        raise invalid from None
    if (isinstance(place, int) and place >= 2**62) or not (seal or place in ("", -1)):
        raise invalid
    return place, seal
