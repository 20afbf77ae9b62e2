"""What CouchDB says of revisions, of its changes feeds and of a cluster's copies."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Raw, Struct, field


class Attachment(Struct, omit_defaults=True):
    stub: bool = False
    content_type: str | None = None
    data: bytes | None = None


STUB = Attachment(stub=True)


class History(Struct):
    """A revision's ancestry, newest first."""

    start: int
    ids: list[str]


class Revision(Struct, omit_defaults=True):
    """One revision of a stored document. `data` is the model, in the given `format`."""

    id: str = field(name="_id")
    rev: str | None = field(name="_rev", default=None)
    deleted: bool = field(name="_deleted", default=False)
    attachments: dict[str, Attachment] = field(name="_attachments", default_factory=dict)
    format: int = 0
    data: Raw = Raw(b"null")
    history: History | None = field(name="_revisions", default=None)
    # Makes each write's rev unique. CouchDB derives a rev from the parent and the body, so in a
    # cluster a write that equals an earlier one could be a leaf's ancestor, and be deleted with it.
    salt: str = ""

    def includes(self, rev: str | None) -> bool:
        """Whether it is that revision or descends from it. It must be read with its history."""
        ids = self.history.ids if self.history else []
        return rev is None or rev.partition("-")[2] in ids


class Written(Struct):
    id: str
    rev: str | None = None
    error: str | None = None
    # Some nodes of a cluster hold it, but no quorum.
    accepted: bool = False

    @property
    def is_confirmed(self) -> bool:
        return not (self.error or self.accepted)


class _Rev(Struct):
    rev: str


class Change(Struct):
    id: str
    changes: list[_Rev]
    seq: int | str | None = None
    # Its winning revision, if that was asked for.
    doc: Revision | None = None


class Position(Struct, frozen=True):
    """How far a feed has been followed, and the last revision that it brought."""

    seq: int | str
    id: str
    rev: str


class Changes(Struct):
    results: list[Change]
    last_seq: int | str
    is_last: bool = False

    @property
    def position(self) -> Position:
        last = self.results[-1]
        return Position(self.last_seq, last.id, last.changes[0].rev)


class Copy(NamedTuple):
    """One node's copy of a range of ids. Outside a cluster, `path` is the database's name."""

    path: str
    range: str = ""
    node: str = ""


def is_quorum(some: Iterable[Copy], copies: Iterable[Copy]) -> bool:
    counts, totals = (Counter(copy.range for copy in group) for group in (some, copies))
    return all(2 * counts[range] > total for range, total in totals.items())


def generation(rev: str | None) -> int:
    return int(rev.partition("-")[0]) if rev else 0
