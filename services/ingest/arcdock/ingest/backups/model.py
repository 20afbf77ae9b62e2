"""How a backup and a restore treat each database. One that is not named here is copied whole."""

from collections.abc import Iterable

from msgspec import Struct

# This database holds the state of the restore itself, so it is neither backed up nor replaced.
OWN = "restores"
# These databases are derived from the others. A restore empties them, so that each cursor of the
# change feed gets 410 and each catalog is published again.
DERIVED = frozenset({"changes", "publications"})
# These databases only ever grow. A restore merges the backup's documents into them, and so undoes
# nothing.
MERGED = frozenset({"revocations", "actions", "certificates"})
# The log of what OAI-PMH's harvesters were told must not go back in time. Its documents cannot be
# merged with an earlier state's, so the backup's are taken only where there are none.
SPARED = frozenset({"datestamps"})

# A document is stored after those that it names, and so is copied before them: a harvest before
# its rows and its ARCs, and an ARC before its archived revisions.
_FIRST = ("harvests", "arcs")


class Position(Struct, frozen=True, array_like=True):
    """Where a backup goes on."""

    # The store's edition when the backup began.
    edition: str
    database: str
    after: str = ""


def place_of(name: str) -> tuple[int, str]:
    return _FIRST.index(name) if name in _FIRST else len(_FIRST), name


def is_backed_up(name: str) -> bool:
    return name != OWN and name not in DERIVED


def to_back_up(existing: Iterable[str]) -> list[str]:
    return sorted(filter(is_backed_up, {*existing, *_FIRST}), key=place_of)
