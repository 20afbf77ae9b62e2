"""Reads the outputs that the index keeps of each ARC, for the public side."""

from collections import Counter
from collections.abc import Sequence

from arcdock.ingest.search.adapters.sqlite.tables import IS_LEFT_OUT, token_in
from arcdock.ingest.search.ports import LeftOutCounts, Output
from arcdock.store.index_file import Connection, IndexFile


class SqliteOutputs:
    def __init__(self, file: IndexFile) -> None:
        self._file = file

    async def of(
        self, arc_ids: Sequence[str], output: Output
    ) -> dict[str, tuple[str, bytes | None]] | None:
        return await self._file.run(_outputs, arc_ids, output)

    async def left_out(self, rdi: str) -> LeftOutCounts:
        return await self._file.run(_left_out, rdi)


def _outputs(
    db: Connection, ids: Sequence[str], output: Output
) -> dict[str, tuple[str, bytes | None]] | None:
    if not token_in(db):
        return None
    sql = f"SELECT arc_id, content, {output} FROM arcs JOIN outputs USING (id)"
    rows = db.execute(f"{sql} WHERE arc_id IN ({', '.join('?' * len(ids))})", ids)
    return {arc_id: (content, packed) for arc_id, content, packed in rows}


def _left_out(db: Connection, rdi: str) -> LeftOutCounts:
    counts = Counter[str](), Counter[str]()
    for *reasons, number in db.execute(
        "SELECT not_in_datacite, not_in_dcat, count(*) FROM arcs INDEXED BY left_out"
        f" WHERE {IS_LEFT_OUT} AND rdi = ? GROUP BY 1, 2",
        [rdi],
    ):
        for counter, reason in zip(counts, reasons, strict=True):
            counter.update({reason: number} if reason else {})
    return LeftOutCounts(*counts)
