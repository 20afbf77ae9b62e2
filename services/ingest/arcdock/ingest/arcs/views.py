"""An ARC's record as the messages that callers get."""

from arcdock.contracts.submission import Outcome
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Revision, SyncState
from arcdock.ingest.arcs.model.correcting import name_of
from arcdock.ingest.arcs.model.erasing import waits_for
from arcdock.ingest.arcs.model.uploading import Accepted
from arcdock.kernel.ids import shown_identifier
from arcdock.rpc.messages import message_of, picked
from arcdock.v1 import arc_pb2, events_pb2, history_pb2, ingest_pb2

_UNKNOWN = {"dataset": None, "same_as": (), "same_as_count": None}
_MESSAGES = {
    Outcome.NEW: "The ARC is new. It is stored, and will be synced to git.",
    Outcome.CHANGED: "The ARC has changed. It is stored, and will be synced to git.",
    Outcome.UNCHANGED: "The ARC is unchanged.",
}


def _metadata(arc: Arc) -> dict[str, object]:
    return picked(arc_pb2.ArcMetadata, arc, arc_hash=arc.fingerprint.hash)


def record(arc: Arc, *, with_events: bool = True, **known: object) -> arc_pb2.Arc:
    """`known` are the fields that only the search index can fill."""
    events, sync = arc.events if with_events else (), picked(arc_pb2.Sync, arc.sync)
    return message_of(
        arc_pb2.Arc,
        arc,
        identifier=shown_identifier(arc.identifier),
        name=name_of(arc),
        corrections=corrections(arc),
        events=events,
        metadata=_metadata(arc),
        sync=sync,
        erasure=_erasure(arc),
        blocked=bool(arc.blocked or (arc.erasure and not arc.erasure.allowed)),
        **(_UNKNOWN | known),
    )


def corrections(arc: Arc) -> list[dict[str, object]]:
    return [picked(arc_pb2.Correction, one, overtaken=bool(one.overtaken)) for one in arc.in_force]


def _erasure(arc: Arc) -> dict[str, object] | None:
    if arc.erasure is None:
        return None
    waits = waits_for(arc)
    given = {"timestamp": arc.erasure.at, "operator": arc.erasure.by, "complete": not waits}
    return picked(arc_pb2.Erasure, arc.erasure, waits_for=waits, **given)


def revision(one: Revision) -> history_pb2.Revision:
    given = {"revision": one.revision, "timestamp": one.at, "arc_hash": one.hash}
    return message_of(history_pb2.Revision, one.origin, **given)


def state(arc: Arc) -> history_pb2.ArcState:
    return message_of(history_pb2.ArcState, arc, identifier=shown_identifier(arc.identifier))


def upload_result(accepted: Accepted, client_id: str | None) -> arc_pb2.UploadResult:
    return message_of(
        arc_pb2.UploadResult,
        accepted.arc,
        client_id=client_id,
        message=_MESSAGES[accepted.outcome],
        status="created" if accepted.outcome is Outcome.NEW else "updated",
        outcome=accepted.outcome,
        metadata=_metadata(accepted.arc),
        timestamp=accepted.at,
    )


def notice(arc: Arc) -> events_pb2.ArcNotice:
    sync, identifier = picked(arc_pb2.Sync, arc.sync), shown_identifier(arc.identifier)
    return message_of(events_pb2.ArcNotice, arc, sync=sync, identifier=identifier)


def sync_job(arc: Arc, packed_crate: bytes) -> ingest_pb2.SyncJob:
    return message_of(
        ingest_pb2.SyncJob,
        arc,
        arc_hash=arc.fingerprint.hash,
        changed_at=arc.last_modified,
        corrections=corrections(arc),
        ticket=arc.sync.ticket,
        crate=packed_crate,
        packed=True,
        archived=arc.status is ArcStatus.DELETED,
        erased=arc.status is ArcStatus.ERASED,
        project_id=arc.sync.project_id,
        head=arc.sync.head,
        attempts=arc.sync.attempts,
        owed_since=arc.sync.owed_since,
        lone_tries=arc.sync.lone_tries,
        is_new=arc.revision == 1 and arc.sync.state is SyncState.PENDING and not arc.sync.requested,
    )
