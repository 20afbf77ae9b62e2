"""Tables in the ARCs' index, which find an ARC by its source, and an erased one by its digests."""

from collections.abc import Collection, Iterator, Sequence

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus
from arcdock.ingest.identity.model import signs_in
from arcdock.store.documents import Documents, adding_tables
from arcdock.store.mirror import Row, Table, json_list

_URLS = Table("source_urls", key=("rdi", "url", "arc_id"), values=())
_BASES = Table("source_bases", key=("rdi", "basis", "arc_id"), values=())
_KEYS = Table("erasure_keys", key=("rdi", "secret"), values=("arcs",), summed=True)
_DIGESTS = Table("erased_signs", key=("rdi", "digest", "arc_id"), values=())
_ASKED = "IN (SELECT value FROM json_each(?))"


def _rows_of(arc: Arc) -> Iterator[Row]:
    source, erasure = arc.source, arc.erasure
    if source and source.url:
        # A record at page#fragment is also found by the page's URL alone.
        for url in dict.fromkeys((source.url, source.url.rpartition("#")[0] or source.url)):
            yield _URLS, (arc.rdi, url, arc.arc_id)
    if source and source.basis:
        yield _BASES, (arc.rdi, source.basis.partition("/")[0], arc.arc_id)
    if arc.status is ArcStatus.ERASED and erasure and erasure.signs and not erasure.allowed:
        yield _KEYS, (arc.rdi, erasure.key, 1)
        for digest in sorted(signs_in(erasure.signs).keys):
            yield _DIGESTS, (arc.rdi, digest, arc.arc_id)


with_source_tables = adding_tables((_URLS, _BASES, _KEYS, _DIGESTS), _rows_of)


class MirroredSourceIndex:
    def __init__(self, documents: Documents[Arc]) -> None:
        self._documents = documents
        self.refresh, self.is_built = documents.refresh, documents.is_built

    def arcs(self, arc_ids: Collection[str]) -> list[Arc]:
        return list(filter(None, map(self._documents.mirrored, arc_ids)))

    def made_from(self, rdi: str, urls: Sequence[str], bases: Sequence[str]) -> list[Arc]:
        return self.arcs(self._ids(_URLS, rdi, urls) | self._ids(_BASES, rdi, bases))

    def erasure_keys(self, rdi: str) -> list[str]:
        rows = self._documents.local("SELECT secret FROM erasure_keys WHERE rdi = ?", [rdi])
        return [key for (key,) in rows]

    def erased_with(self, rdi: str, digests: Collection[str]) -> list[Arc]:
        return self.arcs(self._ids(_DIGESTS, rdi, digests))

    def _ids(self, table: Table, rdi: str, values: Collection[str]) -> set[str]:
        sql = f"SELECT arc_id FROM {table.name} WHERE rdi = ? AND {table.key[1]} {_ASKED}"
        rows = self._documents.local(sql, [rdi, json_list(values)])
        return {arc_id for (arc_id,) in rows}
