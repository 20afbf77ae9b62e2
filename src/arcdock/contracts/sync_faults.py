"""What ingest tells the harvest service of failed syncs and lost fields."""

from msgspec import Struct

# Of an item's causes, no more than these are told apart.
CAUSES_TRACKED = 1000
# The cause of a failed sync whose repository holds a revision that the store has lost.
GIT_AHEAD = "git_ahead"
# The cause of one whose repository has vanished with too many others to make them anew unasked.
GIT_VANISHED = "git_vanished"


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
    """Of one RDI."""

    rdi: str
    failed: int = 0
    # One for each of the latest failures. A sync that fails anew has another.
    failure_ids: tuple[str, ...] = ()
    latest: FailedSync | None = None
    by_harvest: tuple[HarvestFailures, ...] = ()
    stalled: int = 0
    # Empty if they only stand in line.
    stalled_because: str = ""
    # Of the failed ones, those whose repository is ahead of the store.
    ahead: int = 0
    # The ids of ARCs whose erasure is stalled, and what the first of them waits for.
    erasures_stalled: tuple[str, ...] = ()
    erasure_waits_for: tuple[str, ...] = ()
    # The ids of ARCs that a restore has lost. Nothing tells their RDI, so `rdi` is then empty.
    lost: tuple[str, ...] = ()
