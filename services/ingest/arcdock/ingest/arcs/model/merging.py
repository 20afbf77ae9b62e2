"""Merges the conflicting versions of an ARC that a CouchDB cluster stored side by side."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import astuple, replace

from arcdock.ingest.arcs.model.arc import (
    EVENTS_KEPT,
    Arc,
    ArcStatus,
    Event,
    EventType,
    Mark,
    Revision,
    SyncState,
    key_of,
)
from arcdock.ingest.arcs.model.correcting import joined, shows_the_same
from arcdock.ingest.arcs.model.erasing import archive_keys

_INSTANT = timedelta(microseconds=1)

# A merge takes these fields as they are from the keeper: the version whose crate stays.
_FROM_THE_KEEPER = {
    "rdi",
    "identifier",
    "name",
    "fingerprint",
    "rehash",
    "size",
    "last_changed",
    "changes",
    "first_harvest_id",
    "last_changed_harvest_id",
    "source",
    "origin",
    "attachment",
    "blocked",
    "lost",
    "erasure",
}
# The functions below work these fields out from all versions.
_JOINED = {
    "revision",
    "status",
    "missing_since",
    "first_seen",
    "last_seen",
    "last_received",
    "last_harvest_id",
    "marks",
    "events",
    "past",
    "discarded",
    "corrections",
    "sync",
}
# Without this check, a new field would silently get the keeper's value, and lose a rival's.
if unruled := {*Arc.__struct_fields__} ^ (_FROM_THE_KEEPER | _JOINED):
    raise TypeError(f"Choose how a merger treats these fields of Arc: {sorted(unruled)}")


def merge(versions: Sequence[Arc]) -> tuple[Arc, Arc]:
    """The version whose crate stays, and the record that holds what each version knew."""
    latest = max(map(_life, versions))
    alike = [arc for arc in versions if _life(arc) == latest]
    keeper, merged = _merge_alike(alike)
    merged = _with_all_corrections(merged, alike)
    if earlier := [arc for arc in versions if _life(arc) != latest]:
        # These versions predate an erasure or the return from it, so their crates are discarded.
        discarded = {key for arc in earlier for key in archive_keys(arc)} | {*merged.discarded}
        merged = replace(merged, discarded=tuple(sorted(discarded)))
        if (ticket := max(arc.sync.ticket for arc in earlier)) >= merged.sync.ticket:
            merged = replace(merged, sync=replace(merged.sync, ticket=ticket))
            merged = merged.pending(merged.last_changed)
    return keeper, merged


def _life(arc: Arc) -> tuple[float, bool]:
    return arc.erasure.at.timestamp() if arc.erasure else 0, arc.status is not ArcStatus.ERASED


def _merge_alike(versions: Sequence[Arc]) -> tuple[Arc, Arc]:
    marks = _first_marks(versions)
    firsts = [arc for arc in versions if not _holds_a_duplicate(arc, marks)] or versions
    rivals = [arc for arc in firsts if not any(_follows(other, arc) for other in firsts)]
    keeper = max(rivals, key=lambda arc: (_last_confirmed(arc), _progress(arc)))
    # Tentative marks that the keeper lacks are dropped: their uploads then fail to confirm, and
    # answer 503.
    marks = {
        id: mark
        for id, mark in marks.items()
        if not mark.tentative or (id in keeper.marks and keeper.marks[id].at == mark.at)
    }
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
        discarded=tuple(sorted({key for arc in versions for key in arc.discarded})),
    )
    merged = _with_all_revisions(merged, versions)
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


def _with_all_corrections(merged: Arc, versions: Sequence[Arc]) -> Arc:
    """Gives each field its latest correction from any version.

    If git may hold other corrections under the merged revision number, that number is raised.
    """
    others = (one for arc in sorted(versions, key=_progress) for one in arc.corrections)
    merged = replace(merged, corrections=joined([*others, *merged.corrections]))
    for arc in sorted(versions, key=_progress, reverse=True):
        if not shows_the_same(arc, merged):
            merged = supersede(merged, arc)
    return merged


def _with_all_revisions(merged: Arc, versions: Sequence[Arc]) -> Arc:
    """A rival's content becomes an earlier revision, if it may have been acknowledged."""
    own = {one.key: one for one in merged.past}
    found: dict[str, Revision] = {}
    for arc in sorted(versions, key=_progress):
        for one in arc.past if arc.origin.tentative or _is_twin(arc, merged) else arc.revisions:
            if not one.attachment:
                found[one.key] = one
            # Rival first revisions share an attachment name, so a rival's is named by its key.
            else:
                found.setdefault(one.key, own.get(one.key) or replace(one, attachment=one.key))
    gone = {key_of(merged.last_changed), *merged.discarded}
    confirmed = {
        one.key: one.origin for arc in versions for one in arc.revisions if not one.origin.tentative
    }
    past = [
        replace(one, origin=confirmed.get(key, one.origin))
        for key, one in found.items()
        if key not in gone
    ]
    return replace(merged, past=tuple(sorted(past, key=lambda one: (one.revision, one.at))))


def _may_block(other: Arc, arc: Arc) -> bool:
    """Whether git may hold `other` at or above `arc`'s revision, and so refuse `arc`'s sync."""
    is_same = _is_twin(other, arc) and shows_the_same(other, arc)
    return other.revision >= arc.revision and not is_same


def _first_marks(versions: Sequence[Arc]) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    entries = (entry for arc in versions for entry in arc.marks.items())
    for harvest_id, mark in sorted(entries, key=lambda entry: _precedence(entry[1])):
        first = marks.setdefault(harvest_id, mark)
        if mark.at != first.at:
            marks[harvest_id] = replace(first, contested=True)
    return marks


def _precedence(mark: Mark) -> tuple[object, ...]:
    """Sorts rival marks: confirmed ones first, then one that an earlier merge has chosen.

    That choice must stand, since a rival's confirmation can no longer reach a quorum.
    """
    return mark.tentative, not mark.contested, mark.at, mark.outcome


def _last_confirmed(arc: Arc) -> float:
    return max((one.at.timestamp() for one in arc.revisions if not one.origin.tentative), default=0)


def _holds_a_duplicate(arc: Arc, first_marks: dict[str, Mark]) -> bool:
    """Whether this version's content came from a second upload of the ARC in one harvest."""
    return any(
        mark.at == arc.last_changed and not _is_same_upload(mark, first_marks[harvest_id])
        for harvest_id, mark in arc.marks.items()
    )


def _is_same_upload(mark: Mark, first: Mark) -> bool:
    return mark.at == first.at if mark.tentative else mark.hash == first.hash


def _follows(later: Arc, earlier: Arc) -> bool:
    """Whether `later` descends from `earlier`, which a long-absent node may offer as a rival."""
    return later.revision > earlier.revision and any(
        event.timestamp == earlier.last_changed for event in later.events
    )


def _is_twin(one: Arc, other: Arc) -> bool:
    return one.revision == other.revision and one.fingerprint.hash == other.fingerprint.hash


def _progress(arc: Arc) -> tuple[object, ...]:
    """Ranks versions by their latest content first: a cut-off node may have more revisions."""
    return (
        arc.last_changed,
        arc.revision,
        arc.fingerprint.hash,
        arc.sync.ticket,
        arc.sync.reported_ticket,
        arc.last_seen,
        arc.erasure and arc.erasure.allowed,
        -len(arc.blocked),
    )


def _events_of(versions: Sequence[Arc], keeper: Arc) -> tuple[Event, ...]:
    dropped = {arc.last_changed for arc in versions if arc.origin.tentative}
    dropped -= {one.at for arc in versions for one in arc.revisions if not one.origin.tentative}
    events = {event for arc in versions for event in arc.events if event.timestamp not in dropped}
    events.update(keeper.events)
    repeated = [{event for event in events if event.type is EventType.ARC_CREATED}]
    if all(_is_twin(arc, keeper) for arc in versions if arc.revision == keeper.revision):
        updates = (event for event in events if event.type is EventType.ARC_UPDATED)
        repeated.append({event for event in updates if event.revision == keeper.revision})
    for repeats in repeated:
        if len(repeats) > 1:
            # Racing uploads each noted this one change. An upload that is run again takes an event
            # with its own time as proof that it made the change. Only one may be told so, and a
            # rival may have been already: so the kept event gets a time that no upload has.
            first = min(repeats, key=lambda event: (event.timestamp, event.message))
            events = events - repeats | {replace(first, timestamp=first.timestamp - _INSTANT)}
    in_order = sorted(events, key=astuple)  # By all fields, or ties would fall as the set has them.
    return tuple(in_order[-EVENTS_KEPT:])
