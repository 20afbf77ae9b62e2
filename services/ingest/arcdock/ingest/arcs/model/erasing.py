"""What is left of an erased ARC, and the work that its erasure still owes."""

from datetime import datetime

from msgspec.structs import replace

from arcdock.contracts.history import JOB_LIFETIME
from arcdock.contracts.syncs import SyncReport
from arcdock.crate.fingerprint import RULE_VERSION, Fingerprint
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Erasure, Mark, Sync, SyncState
from arcdock.kernel.ids import erased_identifier


def erased(
    arc: Arc, by: str | None, reason: str, at: datetime, key: str = "", signs: tuple[str, ...] = ()
) -> Arc:
    """Built from nothing, so that no field is kept by oversight. A repetition keeps the first."""
    if arc.status is ArcStatus.ERASED and arc.erasure and not arc.erasure.allowed:
        return arc.pending(at) if arc.sync.state is SyncState.FAILED else replace(arc)
    remains = Arc(
        rdi=arc.rdi,
        identifier=erased_identifier(arc.arc_id),
        name=None,
        revision=arc.revision,
        fingerprint=Fingerprint("", RULE_VERSION, {}),
        size=0,
        status=ArcStatus.ERASED,
        first_seen=arc.first_seen,
        last_seen=arc.last_seen,
        last_changed=at,
        sync=Sync(SyncState.PENDING, arc.sync.ticket, project_id=arc.sync.project_id),
        # A running harvest still counts its upload.
        marks={id: Mark(mark.outcome, "", mark.at) for id, mark in arc.marks.items()},
        discarded=archive_keys(arc),
        erasure=Erasure(at, by, reason, arc.revision, arc.sync.ticket, key=key, signs=signs),
    )
    return remains.pending(at)


def archive_keys(arc: Arc) -> tuple[str, ...]:
    """Also those of attached revisions, which may be on their way to the archive."""
    return (*arc.discarded, *(one.key for one in arc.past))


def overtaken(arc: Arc, ticket: int, at: datetime, project_id: str = "") -> Arc | None:
    """None unless that work began before an erasure, or before the ARC's return from one.

    It may have brought back a repository or removed a new one, so the later work is done again.
    """
    if arc.erasure is None or ticket > arc.erasure.ticket:
        return None
    if arc.status is ArcStatus.ERASED:
        is_another = project_id and project_id != arc.erasure.removed_project
        sync = replace(arc.sync, project_id=project_id) if is_another else arc.sync
        arc = replace(arc, sync=sync, erasure=replace(arc.erasure, removed=False))
    return arc.pending(at)


def removal_reported(arc: Arc, report: SyncReport, at: datetime) -> Arc | None:
    """The repository is removed twice: at once, and when no earlier sync can be left."""
    sync = arc.sync
    if arc.erasure is None or report.ticket != sync.ticket or not sync.owed_since:
        return None
    done = Sync(SyncState.SYNCED, sync.ticket, reported_ticket=sync.ticket)
    if report.error is not None:
        failed = replace(done, state=SyncState.FAILED, project_id=sync.project_id)
        return replace(arc, sync=replace(failed, error=report.error, cause=report.cause))
    if arc.erasure.removed:
        return replace(arc, sync=done)
    project = sync.project_id or arc.erasure.removed_project
    erasure = replace(arc.erasure, removed=True, removed_project=project)
    again = replace(arc, sync=done, erasure=erasure).pending(at)
    return replace(again, sync=replace(again.sync, next_attempt=at + JOB_LIFETIME))


def reports_cleared(arc: Arc, erased_at: datetime) -> Arc | None:
    if arc.erasure is None or arc.erasure.at != erased_at or arc.erasure.reports_cleared:
        return None
    return replace(arc, erasure=replace(arc.erasure, reports_cleared=True))


def is_complete(arc: Arc) -> bool:
    is_removed = arc.status is not ArcStatus.ERASED or arc.sync.state is SyncState.SYNCED
    return is_removed and arc.erasure is not None and arc.erasure.reports_cleared
