"""Wires the dry runs."""

from functools import partial

import grpc

from arcdock.convert.sandboxed import EXPORTING
from arcdock.gitsync.checks.adapters import Files, TrialIngest
from arcdock.gitsync.checks.rpc import ChecksRpc
from arcdock.gitsync.checks.use_cases import Checker, FileChecker
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.main import SyncFeature
from arcdock.sandbox.pool import WorkerPool
from arcdock.settings.conversion import cores
from arcdock.wiring.service import Service


class ChecksFeature:
    def __init__(
        self, service: Service[GitsyncSettings], ingest: grpc.aio.Channel, sync: SyncFeature
    ) -> None:
        settings, rdis = service.settings, service.rdis
        limits = settings.conversion_seconds, settings.conversion_memory_mb
        files = service.closing(Files(ingest, partial(WorkerPool, EXPORTING, *limits)))
        checker = Checker(
            TrialIngest(ingest), sync.converter, rdis, workers=settings.sync_workers or cores()
        )
        service.servicers.append(
            ChecksRpc(checker, FileChecker(files.read, checker, rdis), service.uploads)
        )
