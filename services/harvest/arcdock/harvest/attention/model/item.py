"""An item that needs attention, and the record of those that were dismissed or sent."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field


class Kind(StrEnum):
    """The list shows them in this order, the most pressing first."""

    STORE_RESTORED = "store_restored"
    ERASURE_STALLED = "erasure_stalled"
    SETTINGS_INVALID = "settings_invalid"
    REMOVALS_HELD = "removals_held"
    FIELDS_LOST = "fields_lost"
    HARVEST_FAILED = "harvest_failed"
    SYNC_FAILED = "sync_failed"
    SYNC_STALLED = "sync_stalled"
    HARVEST_STALLED = "harvest_stalled"
    RDI_SILENT = "rdi_silent"
    CATALOG_STALLED = "catalog_stalled"
    CERTIFICATE_EXPIRING = "certificate_expiring"
    REJECTED = "rejected"
    CORRECTION_OVERTAKEN = "correction_overtaken"


# The RDI of an item about the whole installation. Only callers who see every RDI get such items.
INSTALLATION = ""


def digest(*parts: str | None) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class Item(Struct, frozen=True):
    kind: Kind
    rdi: str
    harvest_id: str | None
    message: str
    # Commands stand between backticks. The page and `arcdock status` add the server's address.
    remedy: str
    # What the item is about, such as each rejected crate: a new subject brings a dismissed item
    # back. With none, it is about its harvest or RDI as a whole.
    subjects: Sequence[str] = ()

    @property
    def id(self) -> str:
        return digest(self.kind.value, self.rdi, self.harvest_id)

    @property
    def causes(self) -> frozenset[str]:
        """The subjects as digests, so that what is stored holds no text of an ARC."""
        kind = self.kind.value
        return frozenset([digest(kind, self.rdi, each) for each in self.subjects] or [self.id])


class Noted(Struct, frozen=True):
    """What was dismissed, or was sent to one address. Its fields are the stored format."""

    causes: frozenset[str] = frozenset()
    # When each item was last noted, by its id.
    times: dict[str, datetime] = field(default_factory=dict)

    def covers(self, item: Item) -> bool:
        return item.causes <= self.causes

    def including(self, item: Item, at: datetime) -> "Noted":
        return Noted(self.causes | item.causes, self.times | {item.id: at})

    def gone_from(self, items: Sequence[Item]) -> frozenset[str]:
        """The noted causes and ids that none of these items has any longer."""
        present = ({item.id, *item.causes} for item in items)
        return self.causes.union(self.times).difference(*present)

    def without(self, gone: frozenset[str]) -> "Noted":
        times = {id: time for id, time in self.times.items() if id not in gone}
        return Noted(self.causes - gone, times)


def merged(versions: Iterable[Noted]) -> Noted:
    causes: set[str] = set()
    times: dict[str, datetime] = {}
    for version in versions:
        causes |= version.causes
        times |= {id: max(time, times.get(id, time)) for id, time in version.times.items()}
    return Noted(frozenset(causes), times)
