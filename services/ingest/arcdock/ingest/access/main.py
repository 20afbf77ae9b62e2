"""Wires the record of actions and the revocations."""

from pathlib import Path

from arcdock.contracts.actions import Actions
from arcdock.ingest.access.adapters import ACTION_DOCUMENTS, REVOKED_DOCUMENTS, MirroredActionIndex
from arcdock.ingest.access.rpc import AccessRpc
from arcdock.ingest.access.use_cases import Revoking, StoredActionLog
from arcdock.kernel.clock import Clock
from arcdock.store.couchdb import Couch, Database
from arcdock.store.documents import Documents


class Access:
    def __init__(self, couch: Couch, work_dir: Path, clock: Clock) -> None:
        self._recorded = Documents(Database(couch, "actions"), ACTION_DOCUMENTS, work_dir)
        self._revoked = Documents(Database(couch, "revocations"), REVOKED_DOCUMENTS, None)
        log = StoredActionLog(self._recorded, MirroredActionIndex(self._recorded))
        self.actions = Actions(log, clock)
        self.revoking = Revoking(self._revoked, self.actions)
        self.rpc = AccessRpc(log, self.revoking)

    def close(self) -> None:
        self._recorded.close()
        self._revoked.close()
