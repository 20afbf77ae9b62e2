"""What happens to an ARC that its RDI no longer sends."""

from datetime import datetime

from msgspec.structs import replace

from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType


def marked_missing(arc: Arc, harvest_id: str, since: datetime, at: datetime) -> Arc | None:
    """None if the ARC is not active, or has been seen since the harvest began."""
    if arc.status is not ArcStatus.ACTIVE or arc.last_seen >= since or harvest_id in arc.marks:
        return None
    if was_marked_by(arc, harvest_id):  # That was reverted.
        return None
    missing = replace(arc, status=ArcStatus.MISSING, missing_since=at)
    return missing.noting(EventType.ARC_MARKED_MISSING, _not_sent_in(harvest_id), at)


def was_marked_by(arc: Arc, harvest_id: str) -> bool:
    message = _not_sent_in(harvest_id)
    return any(event.message == message for event in arc.events)


def _not_sent_in(harvest_id: str) -> str:
    return f"Not sent in {harvest_id}"


def unmarked(arc: Arc, harvest_id: str, at: datetime) -> Arc | None:
    """None unless the ARC is gone because of that harvest."""
    markings = [event.message for event in arc.events if event.type is EventType.ARC_MARKED_MISSING]
    if arc.status is ArcStatus.ACTIVE or markings[-1:] != [_not_sent_in(harvest_id)]:
        return None
    return restored(arc, _unmarked_for(harvest_id), at)


def was_unmarked_for(arc: Arc, harvest_id: str) -> bool:
    return any(event.message == _unmarked_for(harvest_id) for event in arc.events)


def _unmarked_for(harvest_id: str) -> str:
    return f"Active again, since {harvest_id} was reverted"


def restored(arc: Arc, why: str, at: datetime) -> Arc:
    if arc.status is ArcStatus.DELETED:
        arc = arc.owing(at)
    arc = replace(arc, status=ArcStatus.ACTIVE, missing_since=None)
    return arc.noting(EventType.ARC_RESTORED, why, at)


def retired(arc: Arc, before: datetime, at: datetime) -> Arc | None:
    """None unless the ARC has been missing since before the given time."""
    since = arc.missing_since
    if arc.status is not ArcStatus.MISSING or since is None or since >= before:
        return None
    deleted = replace(arc, status=ArcStatus.DELETED).owing(at)
    return deleted.noting(EventType.ARC_MARKED_DELETED, f"Missing since {since:%Y-%m-%d}", at)
