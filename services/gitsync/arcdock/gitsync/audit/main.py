"""Wires the comparison of the store with the repositories."""

import grpc

from arcdock.gitsync.audit.adapters import AuditedIngest
from arcdock.gitsync.audit.rpc import AuditRpc
from arcdock.gitsync.audit.use_cases.audit import Auditor
from arcdock.gitsync.audit.use_cases.orphans import Orphans
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.main import SyncFeature
from arcdock.wiring.service import Service


class AuditFeature:
    def __init__(
        self, service: Service[GitsyncSettings], ingest: grpc.aio.Channel, sync: SyncFeature
    ) -> None:
        store, projects, backend = AuditedIngest(ingest), sync.projects, sync.backend
        auditor = Auditor(store, projects, sync.open_repository, backend, service.rdis)
        service.servicers.append(AuditRpc(auditor, Orphans(store, projects, backend)))
