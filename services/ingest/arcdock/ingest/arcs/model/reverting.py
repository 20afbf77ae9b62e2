"""What the revert of a harvest does to an ARC, and the refusal of that content afterwards."""

from datetime import datetime

from msgspec.structs import replace

from arcdock.contracts.history import RevertOutcome
from arcdock.contracts.submission import Source
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Origin, Revision
from arcdock.ingest.arcs.model.revising import Content, before, made_by, revised
from arcdock.kernel.edits import Edit

_BLOCKS_KEPT = 20


def revision_to_restore(arc: Arc, harvest_id: str) -> Revision | RevertOutcome:
    """The revision before the harvest's, or else why nothing is left to do."""
    if arc.status is ArcStatus.ERASED:
        return RevertOutcome.ERASED
    if any(one.origin.reverts == harvest_id for one in arc.revisions):
        return RevertOutcome.REVERTED
    own, newest = made_by(arc, harvest_id), arc.revisions[-1]
    if own is None or (earlier := before(arc, own)) is None:
        return RevertOutcome.NO_HISTORY
    # Several nights are reverted from the last backwards.
    is_current = own == newest or (newest.origin.reverts and newest.hash == own.hash)
    return earlier if is_current else RevertOutcome.CHANGED_SINCE


def reverted(
    earlier: Content, harvest_id: str, by: str | None, at: datetime, stored: Arc | None
) -> Edit[Arc, tuple[RevertOutcome, Arc | None]]:
    """Also gives the ARC, if this very call has changed it."""
    if stored is None:
        return Edit((RevertOutcome.NO_HISTORY, None))
    if isinstance(outcome := revision_to_restore(stored, harvest_id), RevertOutcome):
        if stored.last_changed == at:  # The store runs this again after a lost reply.
            return Edit((outcome, stored), replace(stored))
        return Edit((outcome, None))
    blocked = [hash for hash in stored.blocked if hash != earlier.fingerprint.hash]
    arc = replace(
        revised(stored, earlier, at, Origin(client_id=by, reverts=harvest_id)),
        blocked=(*blocked, stored.content_hash)[-_BLOCKS_KEPT:],
        # A source's validators vouch for the content that is taken back.
        source=stored.source and Source(stored.source.url),
    )
    return Edit((RevertOutcome.REVERTED, arc), arc, earlier.utf8)


def allowed(arc: Arc) -> Arc:
    """Takes any upload again: reverted content, and any of an erased ARC."""
    return replace(arc, blocked=(), erasure=arc.erasure and replace(arc.erasure, allowed=True))
