"""The ledger's entries, and what a restored store must do again to honour them."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.restores import Server
from arcdock.contracts.sync_faults import GIT_AHEAD
from arcdock.ingest.arcs.model.arc import (
    Arc,
    ArcStatus,
    Erasure,
    EventType,
    Sync,
    SyncState,
    key_of,
)
from arcdock.ingest.arcs.model.erasing import remains, without_project
from arcdock.kernel.edits import Edit

_REASON = "Erased again after a restore, which lost the record of who had erased it and why"


class Erased(Struct, frozen=True, omit_defaults=True, tag="erased", tag_field="kind"):
    """An erasure in the ledger. Git keeps it for ever, so it has no text, not even a reason."""

    arc_id: str
    rdi: str
    at: datetime
    revision: int
    key: str = ""
    signs: tuple[str, ...] = ()
    removed_project: str = ""
    # The repository was removed and uploads were allowed, so any repository now is a new one.
    allowed: bool = False

    @property
    def recency(self) -> tuple[datetime, bool, str]:
        return self.at, self.allowed, self.removed_project


class Revoked(Struct, frozen=True, tag="revoked", tag_field="kind"):
    fingerprint: str


type Entry = Erased | Revoked


class Audit(Struct, frozen=True):
    """An audit goes through the ARCs and then, after a sure restore, through the repositories."""

    since: datetime
    # False if no restore was seen, but a replica could not rule one out.
    is_sure: bool = True
    has_seen_arcs: bool = False
    page_token: str = ""


class Check(Struct, frozen=True):
    """When the store was last found to honour the ledger. Its fields are the stored format."""

    at: datetime
    databases: str
    # The comparison with git that is still to be made after a restore.
    audit: Audit | None = None
    # The ids of ARCs that the last audit found in git alone.
    lost: tuple[str, ...] = ()
    # When a restore was last noticed, or could not be ruled out.
    restored_at: datetime | None = None

    def still_holds(self, server: Server, now: datetime) -> bool:
        return server.has_run_on(self.databases, (now - self.at).total_seconds())


def entry_of(arc: Arc, erasure: Erasure) -> Erased:
    is_removed = arc.status is not ArcStatus.ERASED or arc.sync.state is SyncState.SYNCED
    return Erased(
        arc.arc_id,
        arc.rdi,
        erasure.at,
        erasure.revision,
        erasure.key,
        erasure.signs,
        erasure.removed_project,
        allowed=erasure.allowed and is_removed,
    )


def honoured(
    entry: Erased, at: datetime, stored: Arc | None, *, is_restored: bool = False
) -> Edit[Arc, Arc | None]:
    """Applies a ledger entry to the stored ARC. The result is the ARC if erasing must be redone."""
    known = stored.erasure if stored else None
    if stored and known and known.at >= entry.at:
        is_behind = entry_of(stored, known).recency < entry.recency
        if stored.status is not ArcStatus.ERASED or not (is_behind or is_restored):
            return Edit(None)
        # A backup may hold the ARC from after the erasure and its reports from before, so the purge
        # is done again.
        arc = replace(stored, erasure=replace(known, purged=False, waits={}, redone=at))
        if not is_behind:
            return Edit(arc, arc)
    elif stored and entry.allowed and stored.first_seen > entry.at:
        return Edit(None)  # The ARC was sent anew to a store that had lost it altogether.
    else:
        arc = _erased_again(entry, at, stored)
    if arc.sync.project_id == entry.removed_project:
        arc = without_project(arc)
    if arc.erasure:
        arc = replace(arc, erasure=replace(arc.erasure, removed_project=entry.removed_project))
    if entry.allowed and arc.erasure:
        sync = Sync(SyncState.SYNCED, arc.sync.ticket, reported_ticket=arc.sync.ticket)
        arc = replace(arc, sync=sync, erasure=replace(arc.erasure, allowed=True, removed=True))
    return Edit(arc, arc)


def _erased_again(entry: Erased, at: datetime, stored: Arc | None) -> Arc:
    revision = max(entry.revision, stored.revision if stored else 0)
    erasure = Erasure(entry.at, None, _REASON, revision, stored.sync.ticket if stored else 0)
    erasure = replace(erasure, key=entry.key, signs=entry.signs, redone=at)
    arc = remains(entry.arc_id, entry.rdi, erasure, stored)
    # The archive may have been copied later than the ARC, and then holds its newest crate too.
    newest = [key_of(stored.last_changed)] if stored else []
    return replace(arc, discarded=(*arc.discarded, *newest))


def differing(arc: Arc, kind: str, message: str, restored_at: datetime, at: datetime) -> Arc | None:
    """The ARC once an audit has found that its repository is not what the restored store says."""
    if arc.sync.state is not SyncState.SYNCED or arc.status is ArcStatus.ERASED:
        return None
    if kind != "AHEAD" or arc.last_changed > restored_at:
        return arc.pending(at)  # A sync mends it, or fails and says why.
    error = f"{message} The store was restored. Upload the ARC again, or repair it."
    sync = replace(arc.sync, state=SyncState.FAILED, error=error, cause=GIT_AHEAD, head="")
    return replace(arc, sync=sync).noting(EventType.GIT_PUSH_FAILED, error, at)
