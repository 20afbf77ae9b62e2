"""Joins the versions of an ARC that a CouchDB cluster stored side by side."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from arcdock.ingest.model.arc import EVENTS_KEPT, Arc, ArcStatus, Event, EventType, Mark, SyncState

_INSTANT = timedelta(microseconds=1)


def merge(versions: Sequence[Arc]) -> tuple[Arc, Arc]:
    """The version whose crate stays, and the record that holds what each version knew."""
    marks = _first_marks(versions)
    firsts = [arc for arc in versions if not _holds_a_duplicate(arc, marks)] or versions
    rivals = [arc for arc in firsts if not any(_follows(other, arc) for other in firsts)]
    keeper = max(rivals, key=_progress)
    latest = max(versions, key=lambda arc: (arc.last_seen, list(ArcStatus).index(arc.status)))
    merged = replace(
        keeper,
        status=latest.status,
        missing_since=latest.missing_since,
        first_seen=min(arc.first_seen for arc in versions),
        last_seen=latest.last_seen,
        last_received=max(filter(None, (arc.last_received for arc in versions)), default=None),
        last_harvest_id=latest.last_harvest_id or keeper.last_harvest_id,
        marks=marks,
        events=_events_of(versions, keeper),
    )
    others = [arc for arc in versions if arc is not keeper]
    ticket = max(arc.sync.ticket for arc in versions)
    owing = replace(merged, sync=replace(merged.sync, ticket=ticket))
    if rivals_in_git := [arc for arc in others if _may_block(arc, keeper)]:
        return keeper, supersede(owing, max(rivals_in_git, key=lambda arc: arc.revision))
    if merged.status is not keeper.status or any(
        arc.sync.owed_since and arc.sync.ticket >= keeper.sync.ticket for arc in others
    ):
        still_pending = any(arc.sync.state is SyncState.PENDING for arc in versions)
        return keeper, (owing.pending if still_pending else owing.owing)(latest.last_seen)
    return keeper, merged


def supersede(arc: Arc, withdrawn: Arc) -> Arc:
    if not _may_block(withdrawn, arc):
        return arc
    sync = replace(arc.sync, ticket=max(arc.sync.ticket, withdrawn.sync.ticket))
    return replace(arc, revision=withdrawn.revision + 1, sync=sync).pending(arc.last_seen)


def _may_block(other: Arc, arc: Arc) -> bool:
    """Git may already hold the other content, under this ARC's number or a higher one."""
    return other.revision >= arc.revision and not _is_twin(other, arc)


def _first_marks(versions: Sequence[Arc]) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    entries = (entry for arc in versions for entry in arc.marks.items())
    for harvest_id, mark in sorted(entries, key=lambda entry: (entry[1].at, entry[1].outcome)):
        first = marks.setdefault(harvest_id, mark)
        if mark.contested or mark.at != first.at:
            marks[harvest_id] = replace(first, contested=True)
    return marks


def _holds_a_duplicate(arc: Arc, first_marks: dict[str, Mark]) -> bool:
    """Its content came with the second upload into some harvest."""
    return any(
        mark.at == arc.last_changed and mark.hash != first_marks[harvest_id].hash
        for harvest_id, mark in arc.marks.items()
    )


def _follows(later: Arc, earlier: Arc) -> bool:
    """A node that was away for long offers an ancestor as if it were a rival."""
    return later.revision > earlier.revision and any(
        event.timestamp == earlier.last_changed for event in later.events
    )


def _is_twin(one: Arc, other: Arc) -> bool:
    return one.revision == other.revision and one.fingerprint.hash == other.fingerprint.hash


def _progress(arc: Arc) -> tuple[object, ...]:
    """The latest content wins, even over more revisions on a node that was cut off."""
    return (
        arc.last_changed,
        arc.revision,
        arc.fingerprint.hash,
        arc.sync.ticket,
        arc.sync.reported_ticket,
        arc.last_seen,
    )


def _events_of(versions: Sequence[Arc], keeper: Arc) -> tuple[Event, ...]:
    events = {event for arc in versions for event in arc.events}
    repeated = [{event for event in events if event.type is EventType.ARC_CREATED}]
    if all(_is_twin(arc, keeper) for arc in versions if arc.revision == keeper.revision):
        updates = (event for event in events if event.type is EventType.ARC_UPDATED)
        repeated.append({event for event in updates if event.revision == keeper.revision})
    for repeats in repeated:
        if len(repeats) > 1:
            # Racing uploads made this change once. One that is run again knows its own event by
            # the time, and another may have been acknowledged for it: so the time is no one's.
            first = min(repeats, key=lambda event: (event.timestamp, event.message))
            events = events - repeats | {replace(first, timestamp=first.timestamp - _INSTANT)}
    in_order = sorted(events, key=lambda event: (event.timestamp, event.type, event.message))
    return tuple(in_order[-EVENTS_KEPT:])
