"""An upload's second write, in a cluster.

A cluster can hold two racing writes side by side, and keeps no trace of which had the quorum. So an
upload is stored as tentative, and is acknowledged only once it has been read back without a rival
and confirmed. A merge can then tell which of two versions a client may rely on.
"""

from msgspec.structs import replace

from arcdock.ingest.arcs.model.arc import Arc
from arcdock.ingest.arcs.model.revising import is_shadowed
from arcdock.ingest.arcs.model.uploading import Accepted, lost_race
from arcdock.kernel.edits import Edit


def is_tentative(accepted: Accepted, harvest_id: str | None) -> bool:
    arc = accepted.arc
    return arc.origin.tentative or (harvest_id is not None and arc.marks[harvest_id].tentative)


def confirm(accepted: Accepted, harvest_id: str | None, stored: Arc | None) -> Edit[Arc, Accepted]:
    seen = accepted.arc
    if stored is None:
        raise lost_race()
    own = next((one for one in stored.revisions if one.at == seen.last_changed), None)
    if own is None or own.origin.writer != seen.origin.writer or is_shadowed(stored, own):
        raise lost_race()
    times, marks = {own.at}, stored.marks
    if harvest_id is not None:
        mark = marks.get(harvest_id)
        if mark is None or mark.at != seen.marks[harvest_id].at:
            raise lost_race()
        times.add(mark.at)  # A repeated upload also confirms the revision that its first try made.
        marks = marks | {harvest_id: replace(mark, tentative=False)}
    *past, newest = (
        replace(one, origin=replace(one.origin, tentative=False)) if one.at in times else one
        for one in stored.revisions
    )
    arc = replace(stored, marks=marks, past=tuple(past), origin=newest.origin)
    return Edit(accepted, arc)
