"""What the list of repositories says of an ARC, and what is then done to it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from arcdock.contracts.sync_faults import GIT_VANISHED
from arcdock.contracts.syncs import ListedRepository
from arcdock.ingest.arcs.model.arc import Arc, ArcStatus, EventType, SyncState
from arcdock.ingest.arcs.model.syncing import requested

_VANISHED = "The daily comparison did not find the repository."
_HELD = f"{_VANISHED} Too many are missing to make them anew unasked."


class Comparison(Struct):
    vanished: int = 0
    held: int = 0
    mended: int = 0


def paired(
    arcs: Sequence[Arc], listed: Sequence[ListedRepository]
) -> Iterator[tuple[Arc, ListedRepository]]:
    """Each ARC with its repository. A project's id goes before its name, which can change."""
    by_id = {one.project_id: one for one in listed if one.project_id}
    by_name = {one.name: one for one in listed}
    for arc in arcs:
        id = arc.sync.project_id
        if found := (by_id.get(id) if id and by_id else by_name.get(arc.arc_id)):
            yield arc, found


def is_held(arc: Arc) -> bool:
    return arc.sync.state is SyncState.FAILED and arc.sync.cause == GIT_VANISHED


def was_synced_before(arc: Arc, time: datetime) -> bool:
    """Whether the ARC was in git before `time`. A listing may miss a repository made since."""
    pushes = (event for event in arc.events if event.type is EventType.GIT_PUSH_SUCCESS)
    is_synced = arc.sync.state is SyncState.SYNCED and arc.status is not ArcStatus.ERASED
    return is_synced and all(push.timestamp < time for push in pushes)


def synced_again(arc: Arc, at: datetime) -> Arc | None:
    """The ARC with a background sync owed, or None if it is erased or is owed one already."""
    if arc.status is ArcStatus.ERASED or arc.sync.owed_since:
        return None
    return requested(arc, at, repair=False, background=True)


def vanished(arc: Arc, began: datetime, at: datetime, *, holds: bool) -> Arc | None:
    """Syncs an ARC whose repository is gone or, if the comparison `holds`, fails it.

    None if the ARC was synced or erased since the comparison `began`.
    """
    if not was_synced_before(arc, began) or arc.sync.owed_since:
        return None
    if not holds:
        return synced_again(arc.noting(EventType.GIT_PUSH_FAILED, _VANISHED, at), at)
    sync = replace(arc.sync, state=SyncState.FAILED, error=_HELD, cause=GIT_VANISHED)
    return replace(arc, sync=sync).noting(EventType.GIT_PUSH_FAILED, _HELD, at)
