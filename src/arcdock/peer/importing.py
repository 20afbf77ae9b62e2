"""Moves the peer's documents into arcdock, leaving alone what it already holds."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from google.protobuf.message import Message

from arcdock.client.api import Client
from arcdock.crate.payload import read_crate
from arcdock.kernel.batching import chunks
from arcdock.kernel.errors import InvalidError
from arcdock.kernel.ids import arc_id_of
from arcdock.peer import documents
from arcdock.peer.database import PeerDatabase
from arcdock.v1.ingest_pb2 import ImportedArc, ImportResult


@dataclass
class Counts:
    imported: int = 0
    already_held: int = 0
    failed: int = 0


@dataclass
class Report:
    arcs: Counts = field(default_factory=Counts)
    harvests: Counts = field(default_factory=Counts)
    # Task records, idempotency keys, locks and indexes.
    other_documents: int = 0
    dropped_events: Counter[str] = field(default_factory=Counter)
    # Why each document could not be taken.
    failures: dict[str, str] = field(default_factory=dict)
    # The new id of each ARC whose identifier arcdock reads differently.
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def done(self) -> int:
        return self.other_documents + sum(sum(vars(c).values()) for c in (self.arcs, self.harvests))


class Import:
    """One run of the import. It resumes by asking arcdock what it holds, not from a checkpoint."""

    def __init__(self, peer: PeerDatabase, client: Client, advance: Callable[[int], None]) -> None:
        self.report = Report()
        self._peer = peer
        self._client = client
        self._advance = advance

    def run(self) -> None:
        report, client = self.report, self._client
        with closing(sqlite3.connect("")) as held:
            held.execute("CREATE TABLE held (id PRIMARY KEY) WITHOUT ROWID")
            stored = ((f"arc_{arc.arc_id}",) for arc in client.arcs())
            held.executemany("INSERT OR IGNORE INTO held VALUES (?)", stored)
            arcs = self._peer.documents(self._new_arcs(held))
            self._move(arcs, self._arc_in, client.import_arcs, report.arcs)
        harvest_in = partial(documents.harvest_in, dropped_events=report.dropped_events)
        self._move(self._harvests(), harvest_in, client.import_harvests, report.harvests)

    def _harvests(self) -> Iterator[dict[str, Any]]:
        ids = filter(documents.HARVEST_DOCUMENT.fullmatch, self._peer.ids())
        for document in self._peer.documents(ids):
            if documents.is_harvest(document):
                yield document
            else:
                self.report.other_documents += 1

    def _new_arcs(self, held: sqlite3.Connection) -> Iterator[str]:
        for id in self._peer.ids():
            if not documents.ARC_DOCUMENT.fullmatch(id):
                self.report.other_documents += not documents.HARVEST_DOCUMENT.fullmatch(id)
            elif held.execute("SELECT 1 FROM held WHERE id = ?", (id,)).fetchone():
                self.report.arcs.already_held += 1
                self._advance(self.report.done)
            else:
                yield id

    def _arc_in(self, document: dict[str, Any]) -> ImportedArc:
        arc = documents.arc_in(document, self.report.dropped_events)
        arc_id = arc_id_of(read_crate(arc.crate).identifier, arc.rdi)
        if document["_id"] != f"arc_{arc_id}":
            self.report.renamed[document["_id"]] = arc_id
        return arc

    def _move[M: Message](
        self,
        found: Iterable[dict[str, Any]],
        translate: Callable[[dict[str, Any]], M],
        store: Callable[[Iterable[M]], Sequence[ImportResult]],
        counts: Counts,
    ) -> None:
        def fail(id: str, reason: str) -> None:
            counts.failed += 1
            self.report.failures[id] = reason

        def records() -> Iterator[tuple[str, M]]:
            for document in found:
                try:
                    yield document["_id"], translate(document)
                except (InvalidError, UnicodeError) as error:
                    fail(document["_id"], str(error))

        for batch in chunks(records(), lambda r: r[1].ByteSize(), max_items=200, max_bytes=4 << 20):
            for (id, _), result in zip(batch, store(record for _, record in batch), strict=True):
                if result.HasField("error"):
                    fail(id, result.error.message)
                elif result.imported:
                    counts.imported += 1
                else:
                    counts.already_held += 1
            self._advance(self.report.done)
