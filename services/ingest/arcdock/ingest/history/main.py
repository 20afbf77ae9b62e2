"""Wires revisions, the change feed, reverts and erasures."""

from arcdock.contracts.purging import TICK_SECONDS, Purging
from arcdock.ingest.access.main import AccessFeature
from arcdock.ingest.arcs.adapters.documents import ARCHIVE_DOCUMENTS
from arcdock.ingest.arcs.main import ArcsFeature
from arcdock.ingest.arcs.use_cases.completing import Completing
from arcdock.ingest.history.adapters import (
    CHANGE_DOCUMENTS,
    LoggedChanges,
    with_state_table,
)
from arcdock.ingest.history.rpc import HistoryInternalRpc, HistoryRpc
from arcdock.ingest.history.use_cases.archive import Archive
from arcdock.ingest.history.use_cases.changes import ChangeFeed
from arcdock.ingest.history.use_cases.erasure import Erasing
from arcdock.ingest.history.use_cases.purging import purging_steps
from arcdock.ingest.history.use_cases.reverting import ArcReverting
from arcdock.ingest.history.use_cases.revisions import Revisions
from arcdock.ingest.identity.main import IdentityFeature
from arcdock.ingest.restores.main import RestoresFeature
from arcdock.ingest.search.main import SearchFeature
from arcdock.ingest.settings import IngestSettings
from arcdock.wiring.service import Service
from arcdock.wiring.storage import Storage

_ARCHIVE_SECONDS = 1


class HistoryFeature:
    TABLES = (with_state_table,)

    def __init__(
        self,
        service: Service[IngestSettings],
        storage: Storage,
        arcs: ArcsFeature,
        access: AccessFeature,
        restores: RestoresFeature,
        search: SearchFeature,
        identity: IdentityFeature,
    ) -> None:
        store, outbox, clock = arcs.store, arcs.outbox, service.clock
        archived = storage.by_id("revisions", ARCHIVE_DOCUMENTS)
        archive = Archive(store, archived, arcs.index, outbox, clock)
        revisions = Revisions(store, arcs.reading, archive)
        changes = LoggedChanges(store, storage.indexed("changes", CHANGE_DOCUMENTS))
        erasing = Erasing(
            arcs.reading, outbox, restores.record, access.actions, clock, identity.recognising
        )
        completing = Completing(arcs.index, outbox, clock)
        steps = purging_steps(archive, (store, archived), search.purge)
        purging = Purging(service.settings.replica_name("ingest"), completing, steps)
        service.servicers += [
            HistoryRpc(ChangeFeed(changes, service.rdis), revisions, erasing, service.uploads),
            HistoryInternalRpc(ArcReverting(store, archive, outbox, clock), completing),
        ]
        service.every(_ARCHIVE_SECONDS, archive.run)
        service.every(TICK_SECONDS, purging.tend)
        service.every(TICK_SECONDS, completing.unblock)
