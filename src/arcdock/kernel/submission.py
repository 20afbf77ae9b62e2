"""What a harvest hands to ingest, and what it gets back."""

from enum import StrEnum

from msgspec import Struct

from arcdock.kernel.errors import Refusal


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


class Source(Struct, frozen=True, omit_defaults=True):
    url: str
    etag: str | None = None
    last_modified: str | None = None
    basis: str | None = None


class Submission(Struct, frozen=True):
    """A crate; or the identifier of an ARC `seen` unchanged; or the sender's own `failure`."""

    crate: bytes = b""
    seen: str | None = None
    failure: str | None = None
    identifier: str | None = None
    source: Source | None = None


class SubmissionResult(Struct, frozen=True):
    arc_id: str | None = None
    identifier: str | None = None
    outcome: Outcome | None = None
    error: Refusal | None = None
