"""What the end of a sync, or the wish for another, does to an ARC."""

from datetime import datetime

from msgspec.structs import replace

from arcdock.ingest.model.arc import Arc, EventType, SyncState
from arcdock.kernel.syncs import SyncReport

_TEXT_LENGTH = 1000
_ADJUSTMENTS_KEPT = 100


def reported(arc: Arc, report: SyncReport, at: datetime) -> Arc | None:
    """The ARC after a sync's report; None for a report that is repeated or late."""
    sync = arc.sync
    # Ticket 0 is an audit's word on an imported ARC, which was never owed a sync.
    is_open = sync.reported_ticket < report.ticket or sync.state is SyncState.UNVERIFIED
    is_current = report.ticket == sync.ticket and report.arc_hash == arc.fingerprint.hash
    if not is_open or not (is_current or (report.error is None and report.ticket < sync.ticket)):
        return None
    sync = replace(
        sync,
        reported_ticket=report.ticket,
        url=report.url or sync.url,
        remote_state=report.remote_state or sync.remote_state,
        converter=report.converter,
    )
    if is_current and report.git_revision and _overrules_git(arc, report):
        revision = max(arc.revision, report.git_revision + 1)
        return replace(arc, revision=revision, sync=sync).pending(at)
    if is_current:
        state = SyncState.SYNCED if report.error is None else SyncState.FAILED
        sync = replace(sync, state=state, owed_since=None, requested=False, repair=False)
    if report.error is not None:
        error = report.error[:_TEXT_LENGTH]
        failed = replace(arc, sync=replace(sync, error=error))
        return failed.noting(EventType.GIT_PUSH_FAILED, error, at)
    sync = replace(
        sync,
        revision=report.revision,
        commit=report.commit,
        adjustments=_bounded(report.adjustments),
        error=None,
    )
    synced = replace(arc, sync=sync)
    if report.commit == arc.sync.commit and not arc.sync.requested:
        return synced
    message = f"Revision {report.revision} is in git at commit {(report.commit or '')[:12]}"
    return synced.noting(EventType.GIT_PUSH_SUCCESS, message, at)


def _overrules_git(arc: Arc, report: SyncReport) -> bool:
    """Git is ahead, as after a restore. Only a repair or a later upload may continue above it."""
    is_later = report.git_changed_at is not None and arc.last_changed > report.git_changed_at
    return arc.sync.repair or is_later


def _bounded(adjustments: tuple[str, ...]) -> tuple[str, ...]:
    kept = tuple(text[:_TEXT_LENGTH] for text in adjustments[:_ADJUSTMENTS_KEPT])
    more = len(adjustments) - len(kept)
    return (*kept, f"And {more} more; `arcdock check` lists all.") if more else kept


def requested(arc: Arc, at: datetime, *, repair: bool) -> Arc:
    sync = replace(arc.sync, requested=True, repair=repair or arc.sync.repair)
    return replace(arc, sync=sync).pending(at)
