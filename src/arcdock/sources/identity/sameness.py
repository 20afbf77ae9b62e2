"""The one rule that says whether a record and an ARC are the same dataset.

It only compares signs for equality. So it works as well on their keyed digests, which are all that
is kept of an erased ARC.
"""

from collections.abc import Container
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace


class Match(IntEnum):
    """Why two are the same dataset, the strongest reason first."""

    IDENTIFIER = 1
    VALUE_AND_TEXT = 2
    TEXTS = 3


class Signs(Struct, frozen=True):
    """What tells a dataset from others. Each sign is in one spelling, and "" stands for none."""

    dois: frozenset[str] = frozenset()
    # The identifiers that its provider gave it, DOIs included, but none that a harvester made up.
    stated: frozenset[str] = frozenset()
    # Of an ARC, its identifier. Of a record, each identifier that its ARC may have been given.
    names: frozenset[str] = frozenset()
    # Those of a record's `names` that come from its id in a catalogue.
    catalogue_names: frozenset[str] = frozenset()
    # Its URLs and all its identifiers.
    values: frozenset[str] = frozenset()
    title: str = ""
    description: str = ""
    # The title and the description together, if it has both.
    texts: str = ""

    @property
    def keys(self) -> frozenset[str]:
        """The keys to search by. Two signs of the same dataset share at least one."""
        return self.values | {self.texts} if self.texts else self.values

    def without(self, shared: Container[str]) -> "Signs":
        """The signs without the `shared` keys. A key that several datasets have identifies none."""
        if not (dropped := {key for key in self.keys if key in shared}):
            return self
        return replace(
            self,
            dois=self.dois - dropped,
            stated=self.stated - dropped,
            names=self.names - dropped,
            catalogue_names=self.catalogue_names - dropped,
            values=self.values - dropped,
            texts="" if self.texts in dropped else self.texts,
        )


def same_dataset(record: Signs, arc: Signs) -> Match | None:
    """Why the two are the same dataset, or None. Pass both without their shared keys.

    In doubt the answer is None: a second repository can be mended, but an overwritten dataset goes
    unnoticed.
    """
    # If each also has a DOI that the other lacks, a common one is that of a paper or a series.
    has_other_doi = bool(record.dois - arc.dois and arc.dois - record.dois)
    if (record.dois & arc.dois and not has_other_doi) or record.catalogue_names & arc.names:
        return Match.IDENTIFIER
    same_title = _equal(record.title, arc.title)
    # If the DOIs and the titles both differ, a common identifier is likely a project's.
    if (record.names - record.dois) & arc.names and (same_title or not has_other_doi):
        return Match.IDENTIFIER
    if has_other_doi:
        return None
    if record.values & arc.values and (same_title or _equal(record.description, arc.description)):
        return Match.VALUE_AND_TEXT
    if _equal(record.texts, arc.texts) and not (record.stated and arc.stated):
        return Match.TEXTS
    return None


def _equal(one: str, other: str) -> bool:
    return bool(one) and one == other
