"""Wires the ledger, the guard against restores, and the audit that follows one."""

from functools import partial
from typing import Any

from arcdock.ingest.access.adapters import REVOKED_DOCUMENTS
from arcdock.ingest.access.use_cases import RevokedList
from arcdock.ingest.arcs.adapters.documents import ARC_DOCUMENTS
from arcdock.ingest.arcs.adapters.orphans import orphans_among
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.ports import Announcer
from arcdock.ingest.arcs.use_cases.completing import Completing
from arcdock.ingest.restores.adapters import CHECK_DOCUMENTS, CouchSigns, GrpcGit
from arcdock.ingest.restores.use_cases.auditing import Auditing
from arcdock.ingest.restores.use_cases.guarding import Guarding
from arcdock.ingest.restores.use_cases.ledger import Enforcing, Recording
from arcdock.ingest.settings import IngestSettings
from arcdock.store import fence
from arcdock.store.couchdb import Database
from arcdock.store.documents import Documents, Schema
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

_TICK_SECONDS = 5


class GuardFeature:
    """Opens the ARCs and the revocations so that they serve nothing that a restore brought back."""

    def __init__(
        self, service: Service[IngestSettings], storage: Storage, announcer: Announcer
    ) -> None:
        self._service, self._couch = service, storage.couch
        self.git = GrpcGit(service.channel(service.settings.gitsync_address))
        self.checks = storage.by_id(fence.DATABASE, CHECK_DOCUMENTS)
        # Only the guard makes the ARCs' database anew, so that its loss counts as a restore.
        arcs = Database(storage.couch, "arcs")
        revocations = Database(storage.couch, "revocations")
        enforcing = Enforcing(
            self.git,
            service.closing(Documents(arcs, ARC_DOCUMENTS, None)),
            RevokedList(service.closing(Documents(revocations, REVOKED_DOCUMENTS, None))),
            announcer,
            service.clock,
        )
        self._mirrors: dict[str, Documents[Any]] = {}
        signs = CouchSigns((arcs, revocations), self._mirrors)
        self.guarding = Guarding(signs, self.checks, enforcing, service.clock)
        guarded = Database(storage.couch, "revocations", guard=self.guarding.guarded)
        self.revocations = self._open(guarded, REVOKED_DOCUMENTS)
        unfenced = Database(storage.couch, "revocations", is_fenced=False)
        self.unfenced_revocations = service.closing(Documents(unfenced, REVOKED_DOCUMENTS, None))
        service.every(_TICK_SECONDS, self.guarding.tend)

    def open_arcs(self, schema: Schema[Arc]) -> Documents[Arc]:
        database = Database(self._couch, "arcs", guard=self.guarding.guarded, recreates=False)
        self._service.probes["couchdb"] = database.is_up
        return self._open(database, schema)

    def _open[D](self, database: Database, schema: Schema[D]) -> Documents[D]:
        documents = Documents(database, schema, self._service.settings.work_dir)
        self._mirrors[database.name] = self._service.closing(documents)
        return documents


class RestoresFeature:
    def __init__(
        self, service: Service[IngestSettings], guard: GuardFeature, arcs: ArcsFeature
    ) -> None:
        self.guarding, self._revocations = guard.guarding, guard.revocations
        self.revoked = RevokedList(guard.revocations, during_restore=guard.unfenced_revocations)
        note = Completing(arcs.index, arcs.outbox, service.clock).note
        self._recording = Recording(guard.git, arcs.index, self.revoked, note)
        orphans = partial(orphans_among, arcs.store)
        self.auditing = Auditing(
            guard.checks, guard.guarding, guard.git, arcs.outbox, orphans, service.clock
        )
        service.every(_TICK_SECONDS, self.record)
        service.every(_TICK_SECONDS, self.auditing.run)

    async def record(self) -> None:
        """Brings the ledger up to date, and the indexes by which a restore is noticed."""
        await self._revocations.refresh()
        await self._recording.record()

    async def extend_ledger(self) -> None:
        """Like `record`, but it writes nothing to the store."""
        await self._recording.extend_ledger()
