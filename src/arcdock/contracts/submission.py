"""What a harvest hands to ingest, and what it gets back."""

from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct

from arcdock.kernel.errors import ArcdockError, Refusal, UnavailableError
from arcdock.kernel.ids import arc_id_of


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


class Source(Struct, frozen=True, omit_defaults=True):
    url: str
    etag: str | None = None
    last_modified: str | None = None
    basis: str | None = None
    # What the record calls its dataset, and a digest of what it says. A pull knows it by these.
    identifiers: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    digest: str | None = None


class Ending(NamedTuple):
    """How a sender ends its harvest."""

    status: str = "COMPLETED"
    partial: bool = False
    message: str = ""


class Submission(Struct, frozen=True):
    """A crate; or the identifier of an ARC `seen` unchanged; or the sender's own `failure`."""

    crate: bytes = b""
    seen: str | None = None
    failure: str | None = None
    identifier: str | None = None
    source: Source | None = None
    # The crate's file or address, by which a report names it.
    location: str | None = None
    # The cause of the `failure`, if the sender knows it.
    cause: str | None = None
    # Sent with `identifier` in place of a crate that may be stored already.
    digest: str | None = None


class Item(Submission, frozen=True, kw_only=True):
    """A `crate`, an identifier `seen` unchanged, or a `failure` to get a crate."""

    # The file or address that reports name, and the line, if it holds one crate a line.
    origin: str = ""
    line: int = 0
    # Where in the file, such as a member of an archive. It is written right after the origin.
    part: str = ""

    @property
    def place(self) -> str:
        return self.origin + self.part + (f":{self.line}" if self.line else "")

    def located(self, message: str) -> str:
        """Counts a position in the crate's text from the start of its file."""
        return message.replace("(line 1, ", f"(line {self.line}, ") if self.line else message


class Receipt(Struct, frozen=True, omit_defaults=True):
    """What became of a submission: an outcome, an error, or neither for an unknown digest."""

    arc_id: str | None = None
    identifier: str | None = None
    outcome: Outcome | None = None
    error: Refusal | None = None
    # Ingest's full answer to an accepted upload. It is passed on unread.
    upload: object = None

    @property
    def is_rejection(self) -> bool:
        """Whether the error is final. After any other error, the submission may be sent again."""
        return self.error is not None and self.error.reason != UnavailableError.reason

    @classmethod
    def refusing(cls, error: ArcdockError, rdi: str = "", identifier: str | None = None) -> Self:
        return cls(identifier and arc_id_of(identifier, rdi), identifier, error=error.refusal)
