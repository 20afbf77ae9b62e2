"""Wires the record of actions and the revocations."""

from arcdock.contracts.actions import Actions
from arcdock.ingest.access.adapters import ACTION_DOCUMENTS, REVOKED_DOCUMENTS, MirroredActionIndex
from arcdock.ingest.access.rpc import AccessRpc
from arcdock.ingest.access.use_cases import Revoking, StoredActionLog
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


class AccessFeature:
    def __init__(self, service: Service[IngestSettings], storage: Storage) -> None:
        recorded = storage.indexed("actions", ACTION_DOCUMENTS)
        log = StoredActionLog(recorded, MirroredActionIndex(recorded))
        self.actions = Actions(log, service.clock)
        self.revoking = Revoking(storage.by_id("revocations", REVOKED_DOCUMENTS), self.actions)
        service.servicers.append(AccessRpc(log, self.revoking))
