"""The gitsync service: its features, each after those that it builds on."""

from arcdock.gitsync.audit.main import AuditFeature
from arcdock.gitsync.checks.main import ChecksFeature
from arcdock.gitsync.ledger.main import LedgerFeature
from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.main import SyncFeature
from arcdock.queue.jetstream import Broker
from arcdock.rpc import serving
from arcdock.rpc.access import GrpcAccess
from arcdock.wiring.service import Service


async def _serve(settings: GitsyncSettings) -> None:
    service = Service("gitsync", settings, settings.known_rdis(), Broker(settings))
    async with service.resources:
        ingest = service.channel(settings.ingest_address)
        sync = SyncFeature(service, ingest)
        ChecksFeature(service, ingest, sync)
        AuditFeature(service, ingest, sync)
        LedgerFeature(service, sync)
        access = GrpcAccess(ingest)
        await service.serve(access.revoked, access.note_uses)


def main() -> None:
    serving.run("gitsync", GitsyncSettings, _serve)


if __name__ == "__main__":
    main()
