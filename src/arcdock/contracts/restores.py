"""How a replica tells that the store is being restored, or may have been."""

from enum import StrEnum

from msgspec import Struct

from arcdock.kernel.errors import UnavailableError

# No restore fits between two replies of CouchDB that are this close.
RESTORE_SECONDS = 0.5
# A replica uses the store for this long after it has last seen that no restore is under way.
FENCE_LEASE_SECONDS = 1


class Phase(StrEnum):
    """Where two copies of a restore differ, the phase that comes later in this order wins."""

    # Nothing may be written, so that the ledger can be given every erasure and revocation.
    READ_ONLY = "READ_ONLY"
    # The databases are being replaced, and nothing may be read either.
    CLOSED = "CLOSED"
    ENDED = "ENDED"


class Restore(Struct, frozen=True):
    """The latest restore through the API. Its fields are the stored format."""

    # It begins with the time, so that a later restore has a higher id.
    id: str
    phase: Phase
    # The id of the last restore that replaced the databases. What a replica has learnt of one
    # edition of the store does not hold for the next.
    edition: str = ""
    # How the record of actions names the backup.
    subject: str = ""
    # The databases that this restore leaves as they are, though the backup has them.
    spared: tuple[str, ...] = ()

    @property
    def recency(self) -> tuple[str, int]:
        return self.id, list(Phase).index(self.phase)


class RestoringError(UnavailableError):
    def __init__(self) -> None:
        super().__init__(
            "A backup is being restored, and nothing is served until that has ended. If it was "
            "interrupted, an operator must run `arcdock restore` again."
        )


class DoubtfulReplyError(UnavailableError):
    """The reply may be from a restored store whose erasures had not been done again yet."""

    def __init__(self) -> None:
        super().__init__("The database has just been restarted or restored. Try again shortly.")


class Server(Struct, frozen=True):
    """What CouchDB shows of a restore, which either restarts it or makes its databases anew."""

    # In whole seconds.
    uptime: int
    # The databases' file names, which change when a database is made anew.
    databases: str

    def has_run_on(self, databases: str | None, seconds: float) -> bool:
        return self.databases == databases and 0 <= seconds <= self.uptime
