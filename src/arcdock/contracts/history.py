"""What the services say to each other of losses and erasures."""

from datetime import datetime, timedelta

from msgspec import Struct

# gitsync checks for an erasure before it acts on a sync job that is older than this. So once this
# time has passed since an erasure, no sync that began before it will still write.
JOB_LIFETIME = timedelta(seconds=10)
# The type of the problem with which an upload of an erased ARC is refused.
ERASED = "erased"


class Loss(Struct, frozen=True):
    """A property of the root that a harvest emptied."""

    property: str
    arcs: int
    # How many of the ARCs that the harvest brought had it before.
    had: int


class OwedErasure(Struct, frozen=True):
    """An erased ARC whose text a replica has yet to purge from its service's stores."""

    arc_id: str
    rdi: str
    # When it was erased or, after a restore, erased again.
    at: datetime
