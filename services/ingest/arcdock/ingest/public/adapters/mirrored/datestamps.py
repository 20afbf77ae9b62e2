"""The log of datestamps: when each public record last changed, as OAI-PMH's harvesters are told.

An ARC's own times cannot serve. A write becomes visible some time after it was dated, replicas'
clocks differ, and a record also changes when its RDI turns public or the store is restored. So
before a replica answers, it logs each record that differs from its newest entry.

The log is a row of numbered batches, of which only the last, the head, is open. The head holds the
log's present time, which a reply gives as its responseDate. Writing entries closes the head, and
dates them after that time. Both steps compare and swap the same document, so no entry can be dated
before a responseDate that did not show it, whatever the clocks say. The log holds no text.
"""

import asyncio
import hashlib
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from datetime import datetime
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.ingest.public.adapters.mirrored.states import AMONG, MirroredStates
from arcdock.ingest.public.model.oai import DELETED, SECOND, Selection, Stamp
from arcdock.ingest.public.model.site import ArcState
from arcdock.ingest.search.use_cases.outputs import LAGGING
from arcdock.kernel.clock import Clock
from arcdock.kernel.edits import Edit
from arcdock.kernel.errors import UnavailableError
from arcdock.store.documents import Documents, Schema
from arcdock.store.mirror import Row, Table, json_list, to_micros

_BATCH = 1000
_IN_DOUBT = "?"

_BATCHES = Table(
    "batches",
    key=("number",),
    values=("time", "token", "contested", "entries"),
    indexes=("(number) WHERE contested",),
)
_ENTRIES = Table(
    "entries",
    key=("number", "arc_id"),
    values=Stamp._fields[1:],
    indexes=("(arc_id, number)", "(at, arc_id)", "(rdi, at, arc_id)"),
)
_IS_REPLACED = "EXISTS (SELECT 1 FROM entries WHERE arc_id = own.arc_id AND number > own.number)"
_NEWEST = f"SELECT {', '.join(Stamp._fields)}, number FROM entries AS own WHERE NOT {_IS_REPLACED}"


class Batch(Struct, frozen=True, omit_defaults=True):
    number: int
    # The entries of this batch, and of all later ones, are dated after this.
    time: int
    # Empty while the batch is open. Random, so that it is told from a batch that a restore took
    # away.
    token: str = ""
    entries: tuple[Stamp, ...] = ()
    # A cluster stored rival versions of it, so its entries may be dated too early.
    contested: bool = False


class _Progress(Struct, frozen=True):
    """How far this replica has compared the log with the ARCs."""

    # The last closed batch that it has seen, by its number and its token.
    batch: tuple[int, str] = (-1, "")
    # A digest of the comparison's other inputs, such as the public RDIs. If it changes, all entries
    # are compared again.
    premises: str = ""
    # The last entry that it has compared, by its batch's number and its ARC.
    entry: tuple[int, str] = (-1, "")


def _rows_of(batch: Batch) -> Iterator[Row]:
    yield _BATCHES, (batch.number, batch.time, batch.token, batch.contested, len(batch.entries))
    # A contested batch's entries get a state that no record has, so that each is logged anew.
    for stamp in batch.entries:
        yield (
            _ENTRIES,
            (batch.number, *(stamp._replace(state=_IN_DOUBT) if batch.contested else stamp)),
        )


def _merged(*versions: Batch) -> Batch:
    stamps = {one.arc_id: one for one in sorted(s for batch in versions for s in batch.entries)}
    tokens = {batch.token for batch in versions}
    return Batch(
        versions[0].number,
        max(batch.time for batch in versions),
        max(tokens),
        tuple(stamps.values()),
        len(tokens) > 1 or any(batch.contested for batch in versions),
    )


DATESTAMP_DOCUMENTS = Schema(
    Batch,
    lambda versions: (max(versions, key=msgspec.json.encode), _merged(*versions)),
    (_BATCHES, _ENTRIES),
    _rows_of,
    _merged,
)


class LoggedDatestamps:
    def __init__(
        self,
        log: Documents[Batch],
        arcs: MirroredStates,
        edition: str,
        restored_at: Callable[[], Awaitable[datetime | None]],
        clock: Clock,
    ) -> None:
        """`edition` stands for what shapes a record besides its ARC.

        A new one redates all records.
        """
        self._log = log
        self._arcs = arcs
        self._edition = edition
        self._read_restored_at = restored_at
        self._clock = clock
        self._turn = asyncio.Lock()
        self._restored_at = 0
        self._asked_in_second = 0
        # The last answer of `publish`, and the RDIs and the second for which it was given.
        self._time = 0
        self._occasion: tuple[frozenset[str], int] | None = None

    async def publish(self, rdis: frozenset[str], not_before: int = 0) -> int:
        """Within one second the last answer is reused if no ARC has changed, which spares the
        pages of a list half of their requests to CouchDB."""
        async with self._turn:
            occasion = rdis, self._now() // SECOND
            if occasion == self._occasion and not_before <= self._time:
                await self._arcs.refresh()
                if not self._arcs.unstamped(rdis, 1):
                    return self._time
            self._occasion = None
            self._time = await self._publish(rdis)
            self._occasion = occasion
            return self._time

    async def _publish(self, rdis: frozenset[str]) -> int:
        is_logged = False
        while True:
            # The log is refreshed first, so that the ARCs are no older than its entries.
            await self._log.refresh()
            await self._arcs.refresh()
            await self._ask_about_restores()
            head = self._head()
            # Changes that arrive meanwhile are left for later, or a harvest would never end this.
            owed, has_more = ([], False) if is_logged else self._owed(rdis, head)
            if owed:
                closing = partial(_closing, head, owed, self._now(), uuid.uuid4().hex[:12])
                if await self._log.change(_id_of(head.number), closing):
                    await self._prune([stamp.arc_id for stamp in owed])
                    is_logged = not has_more
            elif not has_more and (time := await self._present(head)):
                return time

    def of(self, arc_id: str) -> Stamp | None:
        return next(iter(self._newest("arc_id = ?", arc_id)), None)

    def arcs_of(self, stamps: Sequence[Stamp]) -> dict[str, ArcState]:
        """A later state gets an entry of its own. An earlier one, which a cluster can show while
        shards move, would stay with the harvester for good."""
        arcs, edition = self._arcs.of([stamp.arc_id for stamp in stamps]), self._present_edition()
        for stamp in stamps:
            arc = arcs.get(stamp.arc_id)
            if not (arc and (arc.changed > stamp.at or _state_of(arc, edition) == stamp.state)):
                raise UnavailableError(LAGGING)
        return arcs

    def page(self, selection: Selection, limit: int) -> list[Stamp]:
        return self._newest(
            f"{'rdi =' if selection.set else "'' ="} ? AND (at, arc_id) > (?, ?) AND at <= ?"
            " ORDER BY at, arc_id LIMIT ?",
            *(selection.set, *selection.after, selection.until, limit),
        )

    def earliest(self) -> int | None:
        [(earliest,)] = self._log.local("SELECT min(at) FROM entries")
        return int(earliest) if earliest else None

    def _now(self) -> int:
        return to_micros(self._clock())

    def _present_edition(self) -> str:
        return _digest(self._edition, self._restored_at)

    async def _ask_about_restores(self) -> None:
        """Once a second is enough, since no restore takes less."""
        if (second := self._now() // SECOND) != self._asked_in_second:
            restored_at = await self._read_restored_at()
            self._restored_at = to_micros(restored_at) if restored_at else 0
            self._asked_in_second = second

    def _head(self) -> Batch:
        sql = "SELECT number, time, token FROM batches ORDER BY number DESC LIMIT 1"
        [(number, time, token)] = self._log.local(sql) or [(0, 0, "")]
        return Batch(number + bool(token), time)

    async def _present(self, head: Batch) -> int | None:
        """Moves the log's time up to now. None if another replica has closed the head."""
        [(latest,)] = self._log.local("SELECT coalesce(max(at), 0) FROM entries")
        now = self._now()
        if latest <= head.time and now // SECOND <= head.time // SECOND:
            return head.time
        advanced = replace(head, time=max(head.time, latest, now))
        return await self._log.change(_id_of(head.number), partial(_advancing, advanced))

    def _owed(self, rdis: frozenset[str], head: Batch) -> tuple[list[Stamp], bool]:
        """Entries that the log lacks, and whether more may follow.

        It compares the ARCs that have changed, and the entries that it has not compared yet.
        """
        edition = self._present_edition()
        progress = kept = self._progress(head, _digest(edition, sorted(rdis), self._contested()))
        changed = self._arcs.unstamped(rdis, _BATCH)
        unseen = self._log.local(
            f"{_NEWEST} AND (number, arc_id) > (?, ?) ORDER BY number, arc_id LIMIT ?",
            [*progress.entry, _BATCH - len(changed)],
        )
        owners = {one[0]: one[1] for one in (*changed, *unseen)}
        arcs = self._arcs.of(list(owners))
        logged = {one.arc_id: one for one in self._newest(f"arc_id {AMONG}", json_list(owners))}
        owed = {}
        for arc_id, rdi in owners.items():
            arc, before = arcs.get(arc_id) if rdi in rdis else None, logged.get(arc_id)
            state = _state_of(arc, edition)
            if before is None or before.state != state:
                at = max(arc.changed, self._restored_at) if arc else 0
                owed[arc_id] = Stamp(arc_id, rdi, state, at, before is None)
        self._arcs.note_stamped([arc.arc_id for arc in changed if arc.arc_id not in owed])
        if unseen and not owed:
            progress = replace(progress, entry=(unseen[-1][-1], unseen[-1][0]))
        if progress != kept:
            self._arcs.keep_progress(msgspec.json.encode(progress))
        return list(owed.values()), len(changed) + len(unseen) == _BATCH

    def _progress(self, head: Batch, premises: str) -> _Progress:
        """The stored progress, reset where the log was restored or the premises have changed."""
        stored = self._arcs.progress()
        progress = was = msgspec.json.decode(stored, type=_Progress) if stored else _Progress()
        if self._token_of(progress.batch[0]) != progress.batch[1]:
            self._arcs.forget_stamped()
            progress = _Progress()
        entry = progress.entry if progress.premises == premises else _Progress().entry
        progress = _Progress((head.number - 1, self._token_of(head.number - 1)), premises, entry)
        if progress != was:
            self._arcs.keep_progress(msgspec.json.encode(progress))
        return progress

    def _token_of(self, number: int) -> str:
        [(token,)] = self._log.local("SELECT token FROM batches WHERE number = ?", [number]) or [
            ("",)
        ]
        return str(token)

    def _contested(self) -> int:
        return int(self._log.local("SELECT count(*) FROM batches WHERE contested")[0][0])

    async def _prune(self, arc_ids: list[str]) -> None:
        """Rewrites each batch that held one of these ARCs, once half of it is replaced."""
        await self._log.refresh()
        for number, token, entries in self._log.local(
            "SELECT number, token, entries FROM batches"
            f" WHERE number IN (SELECT number FROM entries AS own WHERE arc_id {AMONG}"
            f" AND {_IS_REPLACED})",
            [json_list(arc_ids)],
        ):
            sql = f"SELECT arc_id FROM entries AS own WHERE number = ? AND {_IS_REPLACED}"
            replaced = {arc_id for (arc_id,) in self._log.local(sql, [number])}
            if 2 * len(replaced) >= entries:
                await self._log.change(_id_of(number), partial(_without, token, replaced))

    def _newest(self, condition: str, *values: object) -> list[Stamp]:
        rows = self._log.local(f"{_NEWEST} AND {condition}", values)
        return [Stamp._make(row[:-1]) for row in rows]


def _state_of(arc: ArcState | None, edition: str) -> str:
    """Names the record's state. With the time in it, an ARC that has returned has a new one."""
    if arc and arc.is_active:
        return _digest(edition, arc.content, arc.changed)
    # A restore renews this one too: the ARC may have returned since the backup, and been harvested.
    return DELETED + edition


def _closing(
    head: Batch, owed: Sequence[Stamp], now: int, token: str, stored: Batch | None
) -> Edit[Batch, bool]:
    """Closes the head with these entries, and tells whether this call did.

    An entry keeps the time of its ARC's change, unless a later responseDate has been given.
    """
    if stored and stored.token:
        return Edit(stored.token == token)
    time = max(head.time, stored.time if stored else 0)
    entries = tuple(
        one if time < one.at <= now else one._replace(at=max(now, time + 1)) for one in owed
    )
    return Edit(True, Batch(head.number, time, token, entries))


def _advancing(head: Batch, stored: Batch | None) -> Edit[Batch, int | None]:
    if stored and stored.token:
        return Edit(None)
    return Edit(stored.time) if stored and stored.time >= head.time else Edit(head.time, head)


def _without(token: str, arc_ids: set[str], stored: Batch | None) -> Edit[Batch, None]:
    if stored is None or stored.token != token:
        return Edit(None)
    left = tuple(one for one in stored.entries if one.arc_id not in arc_ids)
    return Edit(None, replace(stored, entries=left))


def _digest(*parts: object) -> str:
    return hashlib.blake2s(msgspec.json.encode(parts), digest_size=8).hexdigest()


def _id_of(number: int) -> str:
    return f"{number:012}"
