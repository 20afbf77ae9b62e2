"""Wires the record of actions, the list of certificates and the revocations."""

from collections.abc import Awaitable, Callable
from functools import partial

from arcdock.contracts.actions import Actions
from arcdock.ingest.access.adapters import (
    ACTION_DOCUMENTS,
    USE_DOCUMENTS,
    MirroredActionIndex,
    certificates_ending_after,
)
from arcdock.ingest.access.rpc import AccessRpc
from arcdock.ingest.access.use_cases import Certificates, RevokedList, Revoking, StoredActionLog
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
        self.log = log = StoredActionLog(recorded, MirroredActionIndex(recorded))
        self.actions = Actions(log, service.clock)
        self.revoking = Revoking(revoked, record_in_ledger, self.actions)
        uses = storage.indexed("certificates", USE_DOCUMENTS)
        ending_after = partial(certificates_ending_after, uses)
        self.certificates = Certificates(uses, ending_after, revoked, service.clock)
        service.servicers.append(AccessRpc(log, self.revoking, self.certificates))
