"""What correcting does to an ARC.

A correction leaves the crate alone, but takes the next revision number. So the revision guard in
git, the audit, the change feed, the ETags and the search index all see it as they see an upload.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from msgspec.structs import replace

from arcdock.contracts.corrections import Field
from arcdock.ingest.arcs.model.arc import Arc, EventType, StoredCorrection, key_of
from arcdock.ingest.arcs.model.revising import NAME_LENGTH
from arcdock.kernel.words import shortened

# The ARC's document is written every night, so replaced entries are kept few and short.
_EARLIER_KEPT = 30
_EARLIER_LENGTH = 200
_INSTANT = timedelta(microseconds=1)


def with_entries(arc: Arc, entries: Sequence[StoredCorrection], what: str) -> Arc:
    """Adds entries of one time and reason as a new revision. `what` starts the event's message."""
    first, revision = entries[0], arc.revision + 1
    # The latest entry of a field counts, so new entries must be later even if the clock went back.
    at = max([first.timestamp, *(one.timestamp + _INSTANT for one in arc.corrections[-1:])])
    crate = key_of(arc.last_changed)
    new = (replace(one, timestamp=at, revision=revision, crate=crate) for one in entries)
    arc = replace(
        arc,
        revision=revision,
        origin=replace(arc.origin, number=arc.origin.number or arc.revision),
        corrections=joined([*arc.corrections, *new]),
        changes=f"the correction of {', '.join(one.field for one in entries)}",
    )
    by = f", by {first.client_id}" if first.client_id else ""
    return arc.noting(EventType.ARC_UPDATED, f"{what}{by}: {first.reason}", at).pending(at)


def joined(entries: Iterable[StoredCorrection]) -> tuple[StoredCorrection, ...]:
    """The log, oldest first and with old entries trimmed. Of two copies, the last given stays."""
    distinct = {(one.timestamp, one.field, one.client_id or ""): one for one in entries}
    ordered = [distinct[key] for key in sorted(distinct)]
    latest = {one.field: one for one in ordered}
    return tuple(
        one if one is latest[one.field] else _outdated(one)
        for place, one in enumerate(ordered)
        if one is latest[one.field] or place >= len(ordered) - _EARLIER_KEPT
    )


def _outdated(entry: StoredCorrection) -> StoredCorrection:
    value = shortened(entry.value, _EARLIER_LENGTH)
    return replace(entry, value=value, replaces="", compared="", source_says="", overtaken="")


def shows_the_same(one: Arc, other: Arc) -> bool:
    """Whether the same corrections are in force."""

    def shown(arc: Arc) -> list[tuple[Field, object, str]]:
        return [(each.field, each.timestamp, each.value) for each in arc.in_force]

    return shown(one) == shown(other)


def name_of(arc: Arc) -> str | None:
    """The ARC's corrected title, or else the name of its crate's root."""
    titles = (one.value[:NAME_LENGTH] for one in arc.in_force if one.field is Field.TITLE)
    return next(titles, arc.name)
