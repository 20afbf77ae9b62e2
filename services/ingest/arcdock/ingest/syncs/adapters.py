"""Tables of failed syncs and lost fields in the index, so that no query walks the sound ARCs."""

import asyncio
from collections.abc import Iterator, Sequence
from datetime import datetime

from arcdock.contracts.sync_faults import CAUSES_TRACKED, GIT_AHEAD, HarvestFailures, LastingLoss
from arcdock.contracts.syncs import Lane
from arcdock.ingest.arcs.adapters.documents import OLDEST_OWED
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType, SyncState
from arcdock.ingest.syncs.ports import Failures
from arcdock.kernel.ids import arc_id_of
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table, to_micros, to_seconds, where

_FAILED = Table("failed", key=("rdi", "at", "arc_id"), values=("ticket", "cause"))
_FAILED_MARKS = Table("failed_marks", key=("rdi", "harvest_id", "arc_id"), values=())
_LOST = Table("lost", key=("harvest_id", "property", "arc_id"), values=())


def _rows_of(arc: Arc) -> Iterator[Row]:
    for name, harvest_id in arc.lost.items():
        if name not in arc.fingerprint.filled and arc.status is ArcStatus.ACTIVE:
            yield _LOST, (harvest_id, name, arc.arc_id)
    if arc.sync.state is SyncState.FAILED:
        times = (e.timestamp for e in arc.events if e.type is EventType.GIT_PUSH_FAILED)
        at = to_micros(max(times, default=arc.last_changed))
        yield _FAILED, (arc.rdi, at, arc.arc_id, arc.sync.reported_ticket, arc.sync.cause)
        for harvest_id in arc.marks:
            yield _FAILED_MARKS, (arc.rdi, harvest_id, arc.arc_id)


with_fault_tables = adding_tables((_FAILED, _FAILED_MARKS, _LOST), _rows_of)


class MirroredFaultIndex:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents

    async def failures(self) -> dict[str, Failures]:
        totals = dict(await self._documents.query("SELECT rdi, count(*) FROM failed GROUP BY rdi"))
        found = await asyncio.gather(*(self._failures(*total) for total in totals.items()))
        return dict(zip(totals, found, strict=True))

    async def _failures(self, rdi: str, total: int) -> Failures:
        newest = "FROM failed WHERE rdi = ? ORDER BY at DESC LIMIT ?"
        ids, latest, by_harvest = await asyncio.gather(
            self._documents.query(
                f"SELECT substr(arc_id, 1, 16) || ticket {newest}", [rdi, CAUSES_TRACKED]
            ),
            self._documents.find(f"SELECT arc_id {newest}", [rdi, 1]),
            self._documents.query(
                "SELECT harvest_id, count(*) FROM failed_marks WHERE rdi = ? GROUP BY 1", [rdi]
            ),
        )
        counts = tuple(HarvestFailures(*row) for row in by_harvest)
        sql = "SELECT count(*) FROM failed WHERE rdi = ? AND cause = ?"
        [(ahead,)] = self._documents.local(sql, [rdi, GIT_AHEAD])
        return Failures(total, tuple(id for (id,) in ids), next(iter(latest), None), counts, ahead)

    async def owed_since_before(self, time: datetime) -> dict[str, tuple[int, Arc]]:
        totals = await self._documents.query(
            "SELECT rdi, sum(arcs) FROM queued WHERE second < ? AND lane != ? GROUP BY rdi",
            [to_seconds(time), Lane.BACKGROUND],
        )
        return {
            rdi: (total, oldest)
            for rdi, total in totals
            for _, identifier in self._documents.local(OLDEST_OWED, [rdi])
            if (oldest := self._documents.mirrored(arc_id_of(identifier, rdi)))
        }

    async def losses(self) -> list[LastingLoss]:
        sql = "SELECT harvest_id, property, count(*) FROM lost GROUP BY 1, 2"
        return [LastingLoss(*row) for row in await self._documents.query(sql)]

    async def accepted_at(self, rdi: str, identifiers: Sequence[str]) -> dict[str, float]:
        condition, values = where(rdi=rdi, identifier=frozenset(identifiers))
        sql = f"SELECT identifier, last_seen / 1e6 FROM arcs WHERE {condition}"
        return dict(await self._documents.query(sql, values))
