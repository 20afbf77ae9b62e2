"""A table in the ARCs' index, with what the public side needs of each ARC."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.public.model.site import ArcState
from arcdock.ingest.search.model.description import content_of
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table, json_list, to_micros

# `stamped` says that the log of datestamps has this state. The index writes a row only when it
# differs, so the flag stays set until the ARC changes.
_SHOWN = Table(
    "shown",
    key=("arc_id",),
    values=(*ArcState._fields[1:], "stamped"),
    indexes=("(rdi, first_seen, arc_id, changed) WHERE is_active", "(rdi) WHERE NOT stamped"),
)
# How far this replica has compared the log of datestamps with the ARCs.
_PROGRESS = Table("stamping", key=("id",), values=("progress",))
_STATES = f"SELECT {', '.join(ArcState._fields)} FROM shown"
AMONG = "IN (SELECT value FROM json_each(?))"
_LAST = (2**62, "")


def _rows_of(arc: Arc) -> Iterator[Row]:
    yield _SHOWN, (*_state_of(arc), False)


with_shown_table = adding_tables((_SHOWN, _PROGRESS), _rows_of)


def _state_of(arc: Arc) -> ArcState:
    changed = max(arc.last_modified, arc.missing_since or arc.active_since)
    return ArcState(
        arc.arc_id,
        arc.rdi,
        arc.status is ArcStatus.ACTIVE,
        content_of(arc),
        to_micros(arc.first_seen),
        to_micros(changed),
        arc.source.url if arc.source else None,
    )


class MirroredStates:
    def __init__(self, arcs: Documents[Arc]) -> None:
        self._sql = arcs.local
        self.refresh = arcs.refresh

    def of(self, arc_ids: Sequence[str]) -> dict[str, ArcState]:
        return {one.arc_id: one for one in self._where(f"arc_id {AMONG}", json_list(arc_ids))}

    def newest(self, rdi: str, before: tuple[int, str] | None, limit: int) -> list[ArcState]:
        return self._where(
            "is_active AND rdi = ? AND (first_seen, arc_id) < (?, ?)"
            " ORDER BY first_seen DESC, arc_id DESC LIMIT ?",
            *(rdi, *(before or _LAST), limit),
        )

    def count(self, rdis: Collection[str]) -> int:
        """Counts the active ARCs from the sums that the index keeps for catalogs, which is fast."""
        sql = f"SELECT total(active) FROM catalog WHERE rdi {AMONG}"
        return int(self._sql(sql, [json_list(rdis)])[0][0])

    def days(self, rdis: Collection[str], skip: int, limit: int) -> list[tuple[str, str]]:
        return self._sql(
            "SELECT arc_id, date(changed / 1000000, 'unixepoch') FROM shown WHERE is_active"
            f" AND rdi {AMONG} ORDER BY rdi, first_seen, arc_id LIMIT ? OFFSET ?",
            [json_list(rdis), limit, skip],
        )

    def unstamped(self, rdis: Collection[str], limit: int) -> list[ArcState]:
        return self._where(f"NOT stamped AND rdi {AMONG} LIMIT ?", json_list(rdis), limit)

    def note_stamped(self, arc_ids: Collection[str]) -> None:
        if arc_ids:
            self._sql(f"UPDATE shown SET stamped = 1 WHERE arc_id {AMONG}", [json_list(arc_ids)])

    def forget_stamped(self) -> None:
        self._sql("UPDATE shown SET stamped = 0 WHERE stamped")

    def progress(self) -> bytes | None:
        return next((kept for (kept,) in self._sql("SELECT progress FROM stamping")), None)

    def keep_progress(self, progress: bytes) -> None:
        self._sql("REPLACE INTO stamping VALUES (0, ?)", [progress])

    def _where(self, condition: str, *values: Any) -> list[ArcState]:
        return list(map(ArcState._make, self._sql(f"{_STATES} WHERE {condition}", values)))
