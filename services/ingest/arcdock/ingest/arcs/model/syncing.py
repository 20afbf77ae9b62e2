"""What the end of a sync, or the wish for another, does to an ARC."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from arcdock.contracts.syncs import Pause, SyncReport, SyncRetry
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType, SyncState
from arcdock.ingest.arcs.model.erasing import overtaken, removal_reported

_TEXT_LENGTH = 1000
_ADJUSTMENTS_KEPT = 100
# The replica that set the time of the next attempt may have a clock that is ahead.
_CLOCK_SKEW = timedelta(seconds=0.25)


def reported(arc: Arc, report: SyncReport, at: datetime) -> Arc | None:
    """The ARC after a sync's report; None for a report that is repeated or late."""
    if again := overtaken(arc, report.ticket, at, report.project_id):
        return again
    if arc.status is ArcStatus.ERASED:
        return removal_reported(arc, report, at)
    sync = arc.sync
    # An audit reports with ticket 0 on an imported ARC, which was never owed a sync.
    is_open = sync.reported_ticket < report.ticket or sync.state is SyncState.UNVERIFIED
    is_current = report.ticket == sync.ticket and report.arc_hash == arc.fingerprint.hash
    if not is_open or not (is_current or (report.error is None and report.ticket < sync.ticket)):
        return None
    sync = replace(
        sync.at_project(report.project_id),
        reported_ticket=report.ticket,
        url=report.url or sync.url,
        head=report.head if report.project_id else sync.head,
        converter=report.converter,
    )
    if is_current and report.git_revision and _overrules_git(arc, report):
        revision = max(arc.revision, report.git_revision + 1)
        return replace(arc, revision=revision, sync=sync).pending(at)
    if is_current:
        state = SyncState.SYNCED if report.error is None else SyncState.FAILED
        sync = replace(sync, state=state, owed_since=None, requested=False, repair=False)
        sync = replace(sync.untried(), cause=report.cause)
    if report.error is not None:
        error = report.error[:_TEXT_LENGTH]
        failed = replace(arc, sync=replace(sync, error=error))
        return failed.noting(EventType.GIT_PUSH_FAILED, error, at)
    sync = replace(
        sync,
        revision=report.revision,
        commit=report.commit,
        adjustments=_bounded(report.adjustments),
        error=sync.error if sync.attempts else None,
    )
    synced = replace(arc, sync=sync)
    if report.commit == arc.sync.commit and not arc.sync.requested:
        return synced
    message = f"Revision {report.revision} is in git at commit {(report.commit or '')[:12]}"
    return synced.noting(EventType.GIT_PUSH_SUCCESS, message, at)


def postponed(arc: Arc, retry: SyncRetry, at: datetime) -> Arc | None:
    """The ARC after a failed attempt; None if other work is owed by now."""
    if retry.deleting:  # It holds whatever the ticket, since the deletion goes ahead.
        is_erased = arc.status is ArcStatus.ERASED
        return replace(arc, sync=replace(arc.sync, deleting=retry.deleting)) if is_erased else None
    if again := overtaken(arc, retry.ticket, at):
        return again
    if retry.ticket != arc.sync.ticket or not arc.sync.owed_since:
        return None
    # A crate that gitsync converts alone is reported several times, but that is one attempt.
    has_failed = retry.error and not retry.lone_tries
    sync = replace(
        arc.sync,
        error=retry.error[:_TEXT_LENGTH] or None,
        attempts=max(arc.sync.attempts + bool(has_failed), retry.lone_tries),
        lone_tries=retry.lone_tries,
        next_attempt=at + timedelta(seconds=retry.seconds),
    )
    return replace(arc, sync=sync)


def is_due(arc: Arc, at: datetime) -> bool:
    """Whether the owed sync may run now. Messages that come earlier are dropped as repeats."""
    return bool(arc.sync.owed_since) and (arc.sync.next_attempt or at) <= at + _CLOCK_SKEW


def paused(arc: Arc, pause: Pause) -> Arc:
    """The ARC as it is shown during a pause. This is never stored."""
    times = (arc.sync.next_attempt, pause.next_attempt)
    sync = replace(
        arc.sync,
        error=pause.reason,
        attempts=max(arc.sync.attempts, pause.attempts),
        next_attempt=max(filter(None, times), default=None),
    )
    return replace(arc, sync=sync)


def _overrules_git(arc: Arc, report: SyncReport) -> bool:
    """Whether the ARC may be renumbered above a git that is ahead, as after a restore.

    Only a repair, or an upload later than git's, may replace what git holds.
    """
    is_later = report.git_changed_at is not None and arc.last_changed > report.git_changed_at
    return arc.sync.repair or is_later


def _bounded(adjustments: tuple[str, ...]) -> tuple[str, ...]:
    kept = tuple(text[:_TEXT_LENGTH] for text in adjustments[:_ADJUSTMENTS_KEPT])
    more = len(adjustments) - len(kept)
    return (*kept, f"And {more} more; `arcdock check` lists all.") if more else kept


def requested(arc: Arc, at: datetime, *, repair: bool, background: bool = False) -> Arc:
    """The ARC with a resync owed. Work that was owed already never moves to the background."""
    pending = arc.pending(at)
    sync = replace(
        pending.sync,
        requested=True,
        repair=repair or arc.sync.repair,
        background=background and not arc.sync.owed_since,
    )
    return replace(pending, sync=sync)
