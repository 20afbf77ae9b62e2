"""What a revert does to an ARC's content, and the refusal of that content afterwards."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from arcdock.contracts.reverts import Revert, RevertOutcome
from arcdock.contracts.submission import Source
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Origin, Revision
from arcdock.ingest.arcs.model.revising import Content, is_shadowed, revised
from arcdock.kernel.edits import Edit

_BLOCKS_KEPT = 20


class Restoration(NamedTuple):
    earlier: Revision
    # The hashes of the contents that are taken back, the oldest first.
    reverted: list[str]


def restoration_of(arc: Arc, revert: Revert) -> Restoration | RevertOutcome | None:
    """The revision to restore: the last one before those that the reverted harvests made.

    Where there is nothing to do, the outcome says why. None if their changes cancel each other.
    """
    if arc.status is ArcStatus.ERASED:
        return RevertOutcome.ERASED
    kept = [one for one in arc.past if not is_shadowed(arc, one)] + [arc.revisions[-1]]
    newest = kept[-1]
    # A revert that has already changed this ARC is done with it, unless it covers later harvests
    # too and one has changed the ARC since.
    if any(one.origin.reverts == revert.harvest_id for one in ([newest] if revert.later else kept)):
        return RevertOutcome.REVERTED
    place, hashes = _original(kept, len(kept) - 1), list[str]()
    while revert.covers(maker := kept[place].origin.harvest_id) and maker != arc.first_harvest_id:
        if place == 0:
            return RevertOutcome.NO_HISTORY
        hashes.insert(0, kept[place].hash)
        place = _original(kept, place - 1)
    if hashes and kept[place].hash != newest.hash:
        return Restoration(kept[place], hashes)
    if revert.covers(newest.origin.reverts):
        return RevertOutcome.REVERTED
    if hashes:
        return None
    has_own = any(revert.covers(one.origin.harvest_id) for one in kept)
    return RevertOutcome.CHANGED_SINCE if has_own else RevertOutcome.NO_HISTORY


def _original(kept: list[Revision], place: int) -> int:
    """The position of the revision that a revert restored, if the one at `place` is a revert's."""
    while kept[place].origin.reverts:
        same = [earlier for earlier in range(place) if kept[earlier].hash == kept[place].hash]
        if not same:
            break
        # Later harvests may have sent that content again, so look only before the reverted one.
        makers = [one.origin.harvest_id for one in kept[:place]]
        reverts = kept[place].origin.reverts
        limit = makers.index(reverts) if reverts in makers else place
        place = max((earlier for earlier in same if earlier < limit), default=same[0])
    return place


def reverted(
    key: str, earlier: Content, revert: Revert, at: datetime, stored: Arc | None
) -> Edit[Arc, tuple[RevertOutcome | None, Arc | None]]:
    """Restores `earlier`, the revision with this `key`.

    The result has the ARC if it was changed.
    """
    if stored is None:
        return Edit((RevertOutcome.NO_HISTORY, None))
    if not isinstance(found := restoration_of(stored, revert), Restoration):
        if stored.last_changed == at:  # The store runs this again after a lost reply.
            return Edit((found, stored), replace(stored))
        return Edit((found, None))
    if found.earlier.key != key:
        return Edit((RevertOutcome.CHANGED_SINCE, None))
    hashes = dict.fromkeys((*stored.blocked, *found.reverted, stored.content_hash))
    good = (earlier.fingerprint.hash, found.earlier.hash)
    arc = replace(
        revised(stored, earlier, at, Origin(client_id=revert.by, reverts=revert.harvest_id)),
        blocked=tuple(hash for hash in hashes if hash not in good)[-_BLOCKS_KEPT:],
        # The source's ETag and date belong to the content that is taken back.
        source=stored.source and Source(stored.source.url),
    )
    return Edit((RevertOutcome.REVERTED, arc), arc, earlier.utf8)


def allowed(arc: Arc) -> Arc:
    """The ARC with its blocks lifted, so that reverted content or an erased ARC is taken again."""
    return replace(arc, blocked=(), erasure=arc.erasure and replace(arc.erasure, allowed=True))
