"""What ingest tells the harvest service of failed syncs and lost fields."""

from msgspec import Struct

# An item that needs attention tells at most this many of its causes apart.
CAUSES_TRACKED = 1000
# The cause of a failed sync whose repository holds a revision that the store has lost.
GIT_AHEAD = "git_ahead"
# The cause where so many repositories have vanished that arcdock does not make them anew unasked.
GIT_VANISHED = "git_vanished"
# Only in a report to ingest: the project of an erased ARC was not found.
GIT_UNSEEN = "git_unseen"


class FailedSync(Struct, frozen=True):
    identifier: str
    cause: str
    error: str


class HarvestFailures(Struct, frozen=True):
    harvest_id: str
    count: int


class LastingLoss(Struct, frozen=True):
    """How many ARCs still lack a property that a harvest emptied."""

    harvest_id: str
    property: str
    arcs: int


class SyncFaults(Struct, frozen=True):
    """One RDI's failed and stalled syncs and erasures."""

    rdi: str
    failed: int = 0
    # An id for each of the latest failures. A sync that fails again gets a new one.
    failure_ids: tuple[str, ...] = ()
    latest: FailedSync | None = None
    by_harvest: tuple[HarvestFailures, ...] = ()
    stalled: int = 0
    # Empty if the stalled syncs only wait in their queue.
    stalled_because: str = ""
    # How many of the failed syncs have a repository that is ahead of the store.
    ahead: int = 0
    # The ids of ARCs whose erasure is stalled, and what the first of them waits for.
    erasures_stalled: tuple[str, ...] = ()
    erasure_waits_for: tuple[str, ...] = ()
    # The ids of ARCs that a restore has lost. Nothing tells their RDI, so `rdi` is then empty.
    lost: tuple[str, ...] = ()
