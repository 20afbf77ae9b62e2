"""What ingest counts and lists for the harvest service."""

from datetime import datetime

from msgspec import Struct

from arcdock.contracts.history import Loss
from arcdock.contracts.submission import Outcome


class _BySyncState(Struct, frozen=True, kw_only=True):
    pending: int = 0
    synced: int = 0
    failed: int = 0
    unverified: int = 0


class ArcCounts(_BySyncState, frozen=True):
    rdi: str
    active: int = 0
    missing: int = 0
    deleted: int = 0
    oldest_owed: datetime | None = None


class Tally(_BySyncState, frozen=True):
    """Counts of the ARCs that carry one harvest's mark."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    # Rounded up to the second.
    last_upload: datetime | None = None
    losses: tuple[Loss, ...] = ()


class HarvestedQuery(Struct, frozen=True):
    """Asks for the identifiers that had one outcome in a harvest, in order."""

    harvest_id: str
    outcome: Outcome
    after: str = ""
    skip: int = 0
    limit: int = 1000


class UnseenQuery(Struct, frozen=True):
    """Asks for the harvested ARCs that have not been seen since this harvest began, in order."""

    rdi: str
    harvest_id: str
    since: datetime
    status: str
    after: str = ""
    limit: int = 1000
