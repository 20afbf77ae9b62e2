"""What is left of an erased ARC, and the work that its erasure still owes."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from msgspec.structs import replace

from arcdock.contracts.history import JOB_LIFETIME
from arcdock.contracts.purging import SILENCE
from arcdock.contracts.sync_faults import GIT_UNSEEN
from arcdock.contracts.syncs import SyncReport
from arcdock.crate.fingerprint import RULE_VERSION, Fingerprint
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, Erasure, Mark, Sync, SyncState, Wait
from arcdock.kernel.ids import erased_identifier

LEDGER = "ledger"
LEDGER_WAIT = "The ledger in git to record it, so that no restore undoes it."
# An erasure is complete only when each of these has reported. Until then it shows this text.
_PARTS = {
    LEDGER: LEDGER_WAIT,
    "ingest": "A replica of ingest to begin.",
    "harvest": "A replica of harvest to begin.",
}
# No removal is put off for longer, so a later time comes from a clock that had jumped ahead.
_LONGEST_DELAY = timedelta(minutes=2)


def erased(
    arc: Arc, by: str | None, reason: str, at: datetime, key: str = "", signs: tuple[str, ...] = ()
) -> Arc:
    """Erases the ARC. A repeated call keeps the first erasure, and retries a failed removal."""
    if earlier := arc.erasure:
        if arc.status is ArcStatus.ERASED and not earlier.allowed:
            return arc.pending(at) if arc.sync.state is SyncState.FAILED else replace(arc)
        if arc.status is ArcStatus.ERASED:  # No crate is left to take the signs from.
            key, signs = earlier.key, earlier.signs
        # Merges and the ledger order erasures by time, so this one must be later than the last.
        at = max(at, earlier.at + timedelta(microseconds=1))
    erasure = Erasure(at, by, reason, arc.revision, arc.sync.ticket, key=key, signs=signs)
    return remains(arc.arc_id, arc.rdi, erasure, arc)


def remains(arc_id: str, rdi: str, erasure: Erasure, arc: Arc | None) -> Arc:
    """The record of an erased ARC. It is built afresh, so that no field is kept by oversight."""
    sync = Sync(SyncState.PENDING, erasure.ticket)
    if arc:
        sync = replace(
            sync, project_id=arc.sync.project_id, former_projects=arc.sync.former_projects
        )
    marks = arc.marks if arc else {}
    return Arc(
        rdi=rdi,
        identifier=erased_identifier(arc_id),
        name=None,
        revision=erasure.revision,
        fingerprint=Fingerprint("", RULE_VERSION, {}),
        size=0,
        status=ArcStatus.ERASED,
        first_seen=arc.first_seen if arc else erasure.at,
        last_seen=arc.last_seen if arc else erasure.at,
        last_changed=erasure.began,
        sync=sync,
        # The marks stay, without hashes, since a running harvest counts its uploads by them.
        marks={id: Mark(mark.outcome, "", mark.at) for id, mark in marks.items()},
        discarded=archive_keys(arc) if arc else (),
        erasure=erasure,
    ).pending(erasure.began)


def without_project(arc: Arc) -> Arc:
    """Notes that the erased ARC's project is deleted, which GitLab's 404 does not prove."""
    if arc.erasure is None or not arc.sync.project_id:
        return arc
    erasure = replace(
        arc.erasure, removed_project=arc.erasure.removed_project or arc.sync.project_id
    )
    return replace(arc, erasure=erasure, sync=replace(arc.sync, project_id=""))


def archive_keys(arc: Arc) -> tuple[str, ...]:
    """The keys of all revisions that the archive may hold, or may be about to get."""
    return (*arc.discarded, *(one.key for one in arc.past))


def overtaken(arc: Arc, ticket: int, at: datetime, project_id: str = "") -> Arc | None:
    """The ARC with another sync owed, if this ticket is from before an erasure or a return.

    Such a sync may have brought back the repository, or removed a new one. Otherwise None.
    """
    if arc.erasure is None or ticket > arc.erasure.ticket:
        return None
    if arc.status is ArcStatus.ERASED:
        is_gone = project_id == arc.erasure.removed_project
        sync = arc.sync if is_gone else arc.sync.at_project(project_id)
        arc = replace(arc, sync=sync, erasure=replace(arc.erasure, removed=False))
    return arc.pending(at)


def removal_reported(arc: Arc, report: SyncReport, at: datetime) -> Arc | None:
    """The repository is removed twice: at once, and again when no earlier sync can still push."""
    sync = arc.sync
    if arc.erasure is None or report.ticket != sync.ticket or not sync.owed_since:
        return None
    done = Sync(SyncState.SYNCED, sync.ticket, reported_ticket=sync.ticket)
    is_unseen = report.cause == GIT_UNSEEN
    # The report of the attempt that deleted it may have been lost.
    if report.error is not None and not (is_unseen and sync.deleting == sync.project_id):
        cause = "git_refused" if is_unseen else report.cause
        failed = replace(
            done,
            state=SyncState.FAILED,
            project_id=sync.project_id,
            former_projects=sync.former_projects,
        )
        return replace(arc, sync=replace(failed, error=report.error, cause=cause))
    # A sync that the erasure overtook may still report the project that has just been deleted.
    done = replace(done, deleting=sync.deleting)
    erasure = replace(arc.erasure, removed_project=arc.erasure.removed_project or sync.project_id)
    if former := sync.former_projects:
        done = replace(done, project_id=former[0], former_projects=former[1:])
        return replace(arc, sync=done, erasure=erasure).pending(at)
    if erasure.removed:
        return replace(arc, sync=done)
    again = replace(arc, sync=done, erasure=replace(erasure, removed=True)).pending(at)
    return replace(again, sync=replace(again.sync, next_attempt=at + JOB_LIFETIME))


def progressed(arc: Arc, began: datetime, part: str, wait: Wait) -> Arc | None:
    """Notes what a part of the erasure waits for.

    None if it means an earlier erasure or is late.
    """
    if arc.erasure is None or arc.erasure.began != began or arc.erasure.purged:
        return None
    return _with_waits(arc, arc.erasure, arc.erasure.waits | {part: wait})


def unblocked(arc: Arc, now: datetime) -> Arc | None:
    """Stops waiting for a replica that is gone, and for a time that a wrong clock has set."""
    if arc.erasure is None:
        return None
    due = arc.sync.next_attempt or arc.sync.owed_since
    if arc.status is ArcStatus.ERASED and due and due > now + _LONGEST_DELAY:
        return replace(arc, sync=replace(arc.sync, owed_since=now, next_attempt=None))
    waits = {
        part: wait
        for part, wait in arc.erasure.waits.items()
        if part == LEDGER or not wait.cause or abs(now - wait.at) < SILENCE
    }
    return None if waits == arc.erasure.waits else _with_waits(arc, arc.erasure, waits)


def _with_waits(arc: Arc, erasure: Erasure, waits: dict[str, Wait]) -> Arc:
    is_purged = not _causes(waits)
    return replace(
        arc, erasure=replace(erasure, purged=is_purged, waits={} if is_purged else waits)
    )


def _causes(waits: Mapping[str, Wait]) -> list[str]:
    heard = {part.partition(" ")[0] for part in waits}
    causes = [cause for part, cause in _PARTS.items() if part not in heard]
    return list(dict.fromkeys(causes + [wait.cause for wait in waits.values() if wait.cause]))


def is_done_by(erasure: Erasure, part: str) -> bool:
    return erasure.purged or (part in erasure.waits and not erasure.waits[part].cause)


def waits_for(arc: Arc) -> list[str]:
    """What the ARC's erasure still waits for, in words. With nothing, it is complete."""
    if arc.erasure is None:
        return []
    causes = [] if arc.erasure.purged else _causes(arc.erasure.waits)
    if arc.status is ArcStatus.ERASED and arc.sync.state is not SyncState.SYNCED:
        causes.insert(0, f"The repository to be removed. {arc.sync.error or ''}".strip())
    return causes
