"""Wires backups and restores through the API."""

from functools import partial

from arcdock.contracts.restores import Restore
from arcdock.ingest.access.main import AccessFeature
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.arcs.ports import ArcIndex
from arcdock.ingest.backups.rpc import BackupRpc
from arcdock.ingest.backups.use_cases.backing_up import BackingUp
from arcdock.ingest.backups.use_cases.restoring import Restoring
from arcdock.ingest.restores.main import RestoresFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.store import fence
from arcdock.store.copying import Databases
from arcdock.store.couchdb import Database
from arcdock.store.documents import Documents, Schema, keep_highest
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

RESTORE_DOCUMENTS = Schema(Restore, keep_highest(lambda restore: restore.recency))


class BackupsFeature:
    def __init__(
        self,
        service: Service[IngestSettings],
        storage: Storage,
        arcs: ArcsFeature,
        access: AccessFeature,
        restores: RestoresFeature,
    ) -> None:
        databases, guarding = Databases(storage.couch), restores.guarding
        guarded = Database(storage.couch, "arcs", guard=guarding.guarded, recreates=False)
        unfenced = Database(storage.couch, fence.DATABASE, is_fenced=False)
        restoring = Restoring(
            databases,
            service.closing(Documents(unfenced, RESTORE_DOCUMENTS, None)),
            fence.DOCUMENT,
            partial(_count, arcs.index),
            restores.extend_ledger,
            guarding.restored,
            access.log,
            service.clock,
        )
        service.servicers.append(BackupRpc(BackingUp(databases, guarded.file_name), restoring))


async def _count(index: ArcIndex) -> int:
    """Counts the ARCs except erased ones, which the ledger adds even to an empty store."""
    return sum(rdi.active + rdi.missing + rdi.deleted for rdi in await index.counts(None))
