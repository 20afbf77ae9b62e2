"""Wires the ledger of erasures and revocations."""

from arcdock.gitsync.ledger.rpc import LedgerRpc
from arcdock.gitsync.ledger.use_cases import Ledger
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.main import SyncFeature
from arcdock.wiring.service import Service


class LedgerFeature:
    def __init__(self, service: Service[GitsyncSettings], sync: SyncFeature) -> None:
        ledger = Ledger(sync.projects, sync.open_repository, sync.backend, service.clock)
        service.servicers.append(LedgerRpc(ledger))
