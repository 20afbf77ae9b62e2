"""An ARC's record as the messages that callers get."""

from arcdock.ingest.model.arc import Arc, ArcStatus
from arcdock.ingest.model.uploading import Accepted
from arcdock.kernel.compression import PACK_FROM, pack
from arcdock.kernel.submission import Outcome
from arcdock.rpc.messages import to_message
from arcdock.v1 import arc_pb2, events_pb2, ingest_pb2

_MESSAGES = {
    Outcome.NEW: "The ARC is new. It is stored, and will be synced to git.",
    Outcome.CHANGED: "The ARC has changed. It is stored, and will be synced to git.",
    Outcome.UNCHANGED: "The ARC is unchanged.",
}


def _names(arc: Arc) -> dict[str, object]:
    return {
        "arc_id": arc.arc_id,
        "rdi": arc.rdi,
        "identifier": arc.identifier,
        "revision": arc.revision,
    }


def _metadata(arc: Arc) -> dict[str, object]:
    return {
        "arc_hash": arc.fingerprint.hash,
        "status": arc.status,
        "first_seen": arc.first_seen,
        "last_seen": arc.last_seen,
        "last_changed": arc.last_changed,
        "first_harvest_id": arc.first_harvest_id,
        "last_harvest_id": arc.last_harvest_id,
        "last_changed_harvest_id": arc.last_changed_harvest_id,
    }


def _sync(arc: Arc) -> dict[str, object]:
    return {field.name: getattr(arc.sync, field.name) for field in arc_pb2.Sync.DESCRIPTOR.fields}


def record(arc: Arc, *, with_events: bool = True) -> arc_pb2.Arc:
    fields = {
        **_names(arc),
        "name": arc.name,
        "events": arc.events if with_events else (),
        "metadata": _metadata(arc),
        "sync": _sync(arc),
        "source": arc.source,
    }
    return to_message(arc_pb2.Arc, fields)


def upload_result(accepted: Accepted, client_id: str | None) -> arc_pb2.UploadResult:
    arc = accepted.arc
    fields = {
        "client_id": client_id,
        "message": _MESSAGES[accepted.outcome],
        "arc_id": arc.arc_id,
        "status": "created" if accepted.outcome is Outcome.NEW else "updated",
        "outcome": accepted.outcome,
        "metadata": _metadata(arc),
        "events": arc.events,
        "rdi": arc.rdi,
        "timestamp": accepted.at,
    }
    return to_message(arc_pb2.UploadResult, fields)


def notice(arc: Arc) -> events_pb2.ArcNotice:
    fields = {**_names(arc), "status": arc.status, "sync": _sync(arc)}
    return to_message(events_pb2.ArcNotice, fields)


def sync_job(arc: Arc, crate: bytes) -> ingest_pb2.SyncJob:
    packed = len(crate) >= PACK_FROM
    fields = {
        **_names(arc),
        "arc_hash": arc.fingerprint.hash,
        "changed_at": arc.last_changed,
        "ticket": arc.sync.ticket,
        "crate": pack(crate) if packed else crate,
        "packed": packed,
        "archived": arc.status is ArcStatus.DELETED,
        "remote_state": arc.sync.remote_state,
        "changes": arc.changes,
    }
    return to_message(ingest_pb2.SyncJob, fields)
