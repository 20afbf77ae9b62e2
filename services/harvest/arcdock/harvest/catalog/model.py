"""What is recorded of a published catalog."""

from datetime import datetime

from msgspec import Struct

from arcdock.outputs.catalog import Profile


class Publication(Struct, frozen=True):
    """What was last written for an RDI. It is stored as it stands here."""

    # A digest of the target, the edition and the completed harvests. When it changes, the catalog
    # is published again.
    occasion: str
    at: datetime
    sha256: str
    # The target's `stamp` of the written file, which shows whether it was changed since.
    stamp: str | None
    datasets: int
    linked: int
    # Set while each attempt to write the next one fails, with the reason of the last.
    failing_since: datetime | None = None
    failure: str = ""


class Stalled(Struct, frozen=True):
    """A catalog that cannot be published."""

    profile: Profile | None
    since: datetime
    reason: str
