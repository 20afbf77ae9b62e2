"""A table in the ARCs' index, whose sums tell whether an RDI's catalog has changed."""

import hashlib
from collections.abc import Iterator

import msgspec

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType, SyncState
from arcdock.outputs.catalog import CatalogState
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table

_CATALOG = Table(
    "catalog",
    key=("rdi",),
    values=("arcs", "active", "linked", "awaited", "high", "low"),
    summed=True,
)


def _rows_of(arc: Arc) -> Iterator[Row]:
    yield _row_of(arc)


with_catalog_table = adding_tables((_CATALOG,), _rows_of)


def _row_of(arc: Arc) -> Row:
    # The digest includes the revision and the times of going missing and returning, so even a
    # change that was undone shows. A download that overlapped it is then never taken for current.
    restored = [event.timestamp for event in arc.events if event.type is EventType.ARC_RESTORED]
    history = (arc.revision, arc.missing_since, restored[-1:])
    shown = (arc.identifier, arc.fingerprint.hash, arc.sync.url, arc.source and arc.source.url)
    digest = hashlib.blake2s(msgspec.json.encode((shown, history))).digest()
    # 40 bits each: SQLite sums those of eight million ARCs without overflow.
    halves = int.from_bytes(digest[:5]), int.from_bytes(digest[5:10])
    active = arc.status is ArcStatus.ACTIVE
    linked = active and bool(arc.sync.url)
    awaited = active and not linked and arc.sync.state is SyncState.PENDING
    return _CATALOG, (arc.rdi, 1, active, linked, awaited, *halves)


class MirroredCatalogIndex:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents

    async def state(self, rdi: str) -> CatalogState:
        sql = "SELECT high, low, active, linked, awaited FROM catalog WHERE rdi = ?"
        [(high, low, *counts)] = await self._documents.query(sql, [rdi]) or [(0,) * 5]
        return CatalogState(f"{high:x}-{low:x}", *counts)
