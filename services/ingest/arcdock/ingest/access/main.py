"""Wires the record of actions and the revocations."""

from collections.abc import Awaitable, Callable

from arcdock.contracts.actions import Actions
from arcdock.ingest.access.adapters import ACTION_DOCUMENTS, MirroredActionIndex
from arcdock.ingest.access.rpc import AccessRpc
from arcdock.ingest.access.use_cases import RevokedList, Revoking, StoredActionLog
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage


class AccessFeature:
    def __init__(
        self,
        service: Service[IngestSettings],
        storage: Storage,
        revoked: RevokedList,
        record_in_ledger: Callable[[], Awaitable[None]],
    ) -> None:
        recorded = storage.indexed("actions", ACTION_DOCUMENTS)
        log = StoredActionLog(recorded, MirroredActionIndex(recorded))
        self.actions = Actions(log, service.clock)
        self.revoking = Revoking(revoked, record_in_ledger, self.actions)
        service.servicers.append(AccessRpc(log, self.revoking))
