"""Lists the corrected ARCs in a table of their own, so that no query walks the others."""

from collections.abc import Iterator
from dataclasses import dataclass

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.corrections.model.changing import is_unreviewed
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table, where

_CORRECTED = Table(
    "corrected",
    key=("rdi", "arc_id"),
    values=("overtaken", "unreviewed"),
    indexes=("(rdi, arc_id) WHERE overtaken", "(unreviewed) WHERE unreviewed"),
)


def _rows_of(arc: Arc) -> Iterator[Row]:
    if held := arc.in_force:
        overtaken = arc.status is ArcStatus.ACTIVE and any(one.overtaken for one in held)
        yield _CORRECTED, (arc.rdi, arc.arc_id, overtaken, is_unreviewed(arc))


with_corrected_table = adding_tables((_CORRECTED,), _rows_of)


@dataclass
class MirroredCorrectionIndex:
    _documents: Documents[Arc]

    async def page(
        self, rdis: frozenset[str] | None, after: tuple[str, str], limit: int, *, overtaken: bool
    ) -> list[Arc]:
        condition, values = where(rdi=rdis)
        return await self._documents.find(
            f"SELECT arc_id FROM corrected WHERE {condition}{' AND overtaken' * overtaken}"
            " AND (rdi, arc_id) > (?, ?) ORDER BY rdi, arc_id LIMIT ?",
            [*values, *after, limit],
        )

    async def unreviewed(self, limit: int, *, exact: bool) -> list[Arc]:
        sql = "SELECT arc_id FROM corrected WHERE unreviewed LIMIT ?"
        if not (exact or self._documents.local(sql, [1])):
            return []
        return await self._documents.find(sql, [limit])
