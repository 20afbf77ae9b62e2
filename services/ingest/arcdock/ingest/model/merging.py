"""Joins the versions of an ARC that a CouchDB cluster stored side by side."""

from collections.abc import Sequence

from msgspec.structs import replace

from arcdock.ingest.model.arc import EVENTS_KEPT, Arc, ArcStatus, Mark, SyncState


def merge(versions: Sequence[Arc]) -> tuple[Arc, Arc]:
    """The version whose crate stays, and the record that holds what each version knew."""
    keeper = max(versions, key=_progress)
    latest = max(versions, key=lambda arc: (arc.last_seen, arc.status is not ArcStatus.ACTIVE))
    marks: dict[str, Mark] = {}
    for harvest_id, mark in sorted(
        (entry for arc in versions for entry in arc.marks.items()), key=lambda entry: entry[1].at
    ):
        marks.setdefault(harvest_id, mark)
    events = {event for arc in versions for event in arc.events}
    in_order = sorted(events, key=lambda event: (event.timestamp, event.type, event.message))
    merged = replace(
        keeper,
        status=latest.status,
        missing_since=latest.missing_since,
        first_seen=min(arc.first_seen for arc in versions),
        last_seen=latest.last_seen,
        last_harvest_id=latest.last_harvest_id or keeper.last_harvest_id,
        marks=marks,
        events=tuple(in_order[-EVENTS_KEPT:]),
    )
    others = [arc for arc in versions if arc is not keeper]
    ticket = max(arc.sync.ticket for arc in versions)
    owing = replace(merged, sync=replace(merged.sync, ticket=ticket))
    if any(
        arc.revision == keeper.revision and arc.fingerprint.hash != keeper.fingerprint.hash
        for arc in others
    ):
        # Git may already hold the other content under this number.
        return keeper, replace(owing, revision=keeper.revision + 1).pending(latest.last_seen)
    if merged.status is not keeper.status or any(
        arc.sync.owed_since and arc.sync.ticket >= keeper.sync.ticket for arc in others
    ):
        still_pending = any(arc.sync.state is SyncState.PENDING for arc in versions)
        return keeper, (owing.pending if still_pending else owing.owing)(latest.last_seen)
    return keeper, merged


def _progress(arc: Arc) -> tuple[object, ...]:
    return (
        arc.revision,
        arc.last_changed,
        arc.fingerprint.hash,
        arc.sync.ticket,
        arc.sync.reported_ticket,
        arc.last_seen,
    )
