"""What happens to an ARC that its RDI no longer sends, and how a revert takes that back."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from arcdock.contracts.reverts import ArcOutcome, Revert, RevertOutcome
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Event, EventType

# The events are the only record of which harvest changed a status, so these texts are stored data.
_NOT_SENT = "Not sent in "
_RETURNED = "Received again in "
_UNDONE = {
    RevertOutcome.RESTORED: "Active again, since {} was reverted",
    RevertOutcome.MISSING_AGAIN: "Missing again, since {} was reverted",
}
_UNDONE_ENDING = " was reverted"


def marked_missing(arc: Arc, harvest_id: str, since: datetime, at: datetime) -> Arc | None:
    """None if the ARC is not active, or has been seen since the harvest began."""
    if arc.status is not ArcStatus.ACTIVE or arc.last_seen >= since or harvest_id in arc.marks:
        return None
    # This harvest marked it before and it is active again, so a revert has undone that.
    if was_marked_by(arc, harvest_id):
        return None
    return _missing(arc, _NOT_SENT + harvest_id, at)


def _missing(arc: Arc, why: str, at: datetime) -> Arc:
    missing = replace(arc, status=ArcStatus.MISSING, missing_since=at)
    return missing.noting(EventType.ARC_MARKED_MISSING, why, at)


def was_marked_by(arc: Arc, harvest_id: str) -> bool:
    return any(event.message == _NOT_SENT + harvest_id for event in arc.events)


def returned(arc: Arc, harvest_id: str | None, at: datetime) -> Arc:
    return restored(arc, _RETURNED + harvest_id if harvest_id else "Received again", at)


def returns_of(arc: Arc) -> Iterator[str]:
    """The harvests that brought the ARC back."""
    for event in arc.events:
        if event.type is EventType.ARC_RESTORED and event.message.startswith(_RETURNED):
            yield event.message.removeprefix(_RETURNED)


def status_outcome(arc: Arc, revert: Revert) -> ArcOutcome | None:
    """What the revert would do to the ARC's status, or has done. None if it does not affect it."""
    if arc.status is ArcStatus.ERASED:
        return None
    changes, first = _status_changes(arc), None
    while changes and revert.covers(_harvest_of(changes[-1])):
        first = changes.pop()
    is_active = arc.status is ArcStatus.ACTIVE
    if first and is_active != (first.type is EventType.ARC_MARKED_MISSING):
        if not is_active:
            return ArcOutcome(arc.identifier, RevertOutcome.RESTORED, is_due=True)
        if _was_seen_by_others(arc, revert):
            return ArcOutcome(arc.identifier, RevertOutcome.SEEN_SINCE)
        return ArcOutcome(arc.identifier, RevertOutcome.MISSING_AGAIN, is_due=True)
    undoings = {text.format(revert.harvest_id): outcome for outcome, text in _UNDONE.items()}
    done = [undoings[event.message] for event in arc.events if event.message in undoings]
    return ArcOutcome(arc.identifier, done[-1]) if done else None


def with_status_reverted(arc: Arc, revert: Revert, at: datetime) -> Arc | None:
    found = status_outcome(arc, revert)
    if not (found and found.is_due):
        return None
    change = restored if found.outcome is RevertOutcome.RESTORED else _missing
    return change(arc, _UNDONE[found.outcome].format(revert.harvest_id), at)


def _status_changes(arc: Arc) -> list[Event]:
    """Each change to missing or back that no revert has undone, the oldest first."""
    changes: list[Event] = []
    for event in arc.events:
        if event.type in (EventType.ARC_MARKED_MISSING, EventType.ARC_RESTORED):
            changes = changes[:-1] if event.message.endswith(_UNDONE_ENDING) else [*changes, event]
    return changes


def _harvest_of(event: Event) -> str:
    return event.message.removeprefix(_NOT_SENT).removeprefix(_RETURNED)


def _was_seen_by_others(arc: Arc, revert: Revert) -> bool:
    mark = arc.marks.get(arc.last_harvest_id or "")
    return not (mark and revert.covers(arc.last_harvest_id) and mark.at >= arc.last_seen)


def restored(arc: Arc, why: str, at: datetime) -> Arc:
    if arc.status is ArcStatus.DELETED:
        arc = arc.owing(at)
    arc = replace(arc, status=ArcStatus.ACTIVE, missing_since=None)
    return arc.noting(EventType.ARC_RESTORED, why, at)


def retired(arc: Arc, before: datetime, at: datetime) -> Arc | None:
    """The ARC as deleted, or None unless it has been missing since before the given time."""
    since = arc.missing_since
    if arc.status is not ArcStatus.MISSING or since is None or since >= before:
        return None
    deleted = replace(arc, status=ArcStatus.DELETED).owing(at)
    return deleted.noting(EventType.ARC_MARKED_DELETED, f"Missing since {since:%Y-%m-%d}", at)
