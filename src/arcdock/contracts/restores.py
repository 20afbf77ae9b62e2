"""How a replica tells that the store cannot have been restored since it last heard from it."""

from msgspec import Struct

from arcdock.kernel.errors import UnavailableError

# No restore fits between two replies that are this close.
RESTORE_SECONDS = 0.5


class DoubtfulReplyError(UnavailableError):
    """The reply may be from a restored store whose erasures had not been done again yet."""

    def __init__(self) -> None:
        super().__init__("The database has just restarted. Try again shortly.")


class Server(Struct, frozen=True):
    """A restore either restarts CouchDB, or makes its databases anew."""

    # In whole seconds.
    uptime: int
    # Differs once a database has been made anew.
    databases: str

    def has_run_on(self, databases: str | None, seconds: float) -> bool:
        return self.databases == databases and 0 <= seconds <= self.uptime
