"""What a pull asks about an RDI's stored ARCs, and when a record need not be read again."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from arcdock.contracts.submission import Source
from arcdock.sources.identity.evidence import Evidence, key_of
from arcdock.sources.identity.evidence import digest_of as digest_of
from arcdock.sources.records import Document

# The version of the mapping, the code that makes a crate of a record. Raise it when the same record
# would give another crate. The next pull then reads every record anew.
MAPPING_VERSION = 3
# The basis of a record that is read every time. It tells only which mapping made the crate.
NO_BASIS = f"{MAPPING_VERSION}:"
# Stands in for the URL of a file, and so begins the identifier of a dataset with only a title.
# A file's name would not do: tomorrow the file may hold another dataset.
FILE_URL = "title:"
# The most URLs, bases and records that one question may have of each.
MOST_ASKED = 500


class Question(Struct, frozen=True):
    # Asks for the ARCs that came from these pages, or from entries of them.
    urls: Sequence[str] = ()
    # Asks for the ARCs whose source has one of these bases (see `basis_of`), ignoring any "/count".
    bases: Sequence[str] = ()
    # Asks for the ARCs that these resemble, and for those whose identifiers they might take.
    records: Sequence[Evidence] = ()


class KnownArc(Struct, frozen=True):
    """A stored ARC.

    An erased one only repeats what was asked for: a URL or a record as its evidence, or one of a
    record's `former_names` as its identifier.
    """

    identifier: str
    status: str
    last_seen: datetime
    # Its description is filled in only in the answer to `Question.records`.
    evidence: Evidence

    @property
    def is_active(self) -> bool:
        return self.status == "ACTIVE"

    @property
    def is_erased(self) -> bool:
        return self.status == "ERASED"

    @property
    def is_left_behind(self) -> bool:
        """Whether it is an inactive ARC that a harvester sent.

        A harvester leaves one behind whenever it renames a dataset. So such an ARC does not show
        that several datasets share a value.
        """
        return not self.is_active and self.source.digest is None

    @property
    def source(self) -> Source:
        return self.evidence.source

    def validators(self, url: str) -> Source | None:
        """The ETag and Last-Modified to send, if this URL gave the crate under today's mapping."""
        return self.source if (self.source.basis or "").startswith(_origin(url)) else None

    def has_bytes_of(self, record: Evidence) -> bool:
        """Whether the ARC was made from exactly the record's bytes, by any version of
        the mapping."""
        own, other = ((one.basis or "").partition(":")[2] for one in (self.source, record.source))
        return bool(own) and own == other

    def may_be_earlier_reading_of(self, record: Evidence) -> bool:
        """Whether an earlier mapping made the ARC from an entry with this URL, values and texts.

        Some entries are known only by the digest of their description, which a new mapping changes.
        """
        old, source = self.evidence, self.source
        # Earlier releases stored no source for a file's record that has only a title.
        is_mapped = source.digest or self.identifier.startswith(f"{FILE_URL}#")
        if not (self.is_active and is_mapped) or (source.basis or "").startswith(NO_BASIS):
            return False
        return (
            # The ARC of a file has no URL.
            source.url.partition("#")[0] in ("", record.source.url.partition("#")[0])
            and (old.title_key, old.description) == (record.title_key, record.description)
            and {*map(key_of, old.values)} <= {*map(key_of, record.values + record.other_dois)}
        )


class KnownArcs(Protocol):
    """Looks up the stored ARCs of one RDI."""

    async def find(self, question: Question) -> Sequence[KnownArc]:
        """May raise UnavailableError."""


def basis_of(document: Document) -> str:
    """The document's basis: a hash of all that its crates depend on, the mapping's version too.

    It is stored with an ARC, so a document whose basis is unchanged need not be parsed again.
    """
    return _origin(document.url) + digest_of(document.link_header.encode() + document.body)


def basis_of_one_in(count: int, basis: str) -> str:
    """The basis to store with each of a document's `count` ARCs. The count shows if one is gone."""
    return basis if count == 1 or not basis else f"{basis}/{count}"


def made_from(basis: str, arcs: Sequence[KnownArc]) -> Sequence[KnownArc]:
    """The ARCs that a document with this basis made. Empty if one is missing or has changed."""
    own = [arc for arc in arcs if (arc.source.basis or "").partition("/")[0] == basis]
    if whole := [arc for arc in own if arc.source.basis == basis]:
        return [max(whole, key=lambda arc: arc.last_seen)]
    return own if all(arc.source.basis == f"{basis}/{len(own)}" for arc in own) else []


def _origin(url: str) -> str:
    return f"{MAPPING_VERSION}:{digest_of(url.encode())}:"
