"""Maps names that arctrl, Excel or a file system would refuse to valid, unique, stable ones.

A changed name ends in a digest of its original, so it does not depend on its neighbours.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from arcdock.convert.xlsx import cut, width
from arcdock.kernel.words import printable

_MAX_FOLDER = 200
_MAX_SLUG = 60
_MAX_SHEET = 31
# Excel allows 255 characters in a table's header, and arctrl adds the kind of column.
_MAX_LABEL = 200

_NOT_IN_IDENTIFIER = re.compile(r"[^A-Za-z0-9_ -]+")
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_MISSING = "MISSING_IDENTIFIER_"  # arctrl blanks identifiers that start with this.
_GERMAN = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"}
)
_NOT_IN_SHEET = re.compile(r"[\[\]:*?/\\\t\n\r]|^'|'$|_(?=x[0-9A-Fa-f]{4}_)")
# Excel keeps "History" for itself. arctrl skips "Sheet" and reads the rest as metadata.
_RESERVED_SHEETS = frozenset(
    {"history", "isa_assay", "isa_datamap", "isa_run", "isa_study", "isa_workflow", "sheet"}
)
_LINE_BREAK = re.compile(r"[\n\r]+")


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def investigation_identifier(original: str) -> str:
    return _slug(original, original) if _NOT_IN_IDENTIFIER.search(original) else original


def folder_names(originals: list[tuple[str, str]]) -> list[str]:
    """A name for each (identifier, entity id). Of two that clash, the first keeps its own."""
    names = []
    # Some file systems ignore case.
    spoken_for = {identifier.lower() for identifier, _ in originals}
    taken: set[str] = set()
    for identifier, entity_id in originals:
        name = identifier
        if (
            not 0 < len(name) <= _MAX_FOLDER
            or _NOT_IN_IDENTIFIER.search(name)
            or _DEVICE.fullmatch(name)
            or name.startswith(_MISSING)
        ):
            name = _slug(identifier, identifier)
        while name.lower() in taken or (name != identifier and name.lower() in spoken_for):
            name = _slug(identifier, name + entity_id)
        taken.add(name.lower())
        names.append(name)
    return names


def _slug(text: str, unique: str) -> str:
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFC", text).translate(_GERMAN))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    stem = _NOT_IN_IDENTIFIER.sub("_", bare).replace(_MISSING, "")[:_MAX_SLUG].strip("_ -")
    return f"{stem or 'unnamed'}-{digest(unique, 8)}"


def sheet_names(originals: list[str], metadata_alias: str) -> list[str]:
    """A valid, unique sheet name for each table name.

    `metadata_alias` is avoided too, because arctrl would read that sheet as the metadata sheet.
    """
    taken = set(_RESERVED_SHEETS)
    names: dict[str, str] = {}
    cleaned = {original: _NOT_IN_SHEET.sub("-", printable(original)) for original in originals}
    for original in sorted(originals):
        valid = original == cleaned[original] and original.strip() and width(original) <= _MAX_SHEET
        if valid and original != metadata_alias and original.casefold() not in taken:
            names[original] = original
            taken.add(original.casefold())
    for original in sorted(cleaned.keys() - names.keys()):
        stem = cut(cleaned[original].strip().lstrip("'"), _MAX_SHEET - 7) or "Table"
        name = f"{stem}~{digest(original, 6)}"
        while name.casefold() in taken:
            name = f"{stem}~{digest(name, 6)}"
        names[original] = name
        taken.add(name.casefold())
    return [names[original] for original in originals]


def label(original: str) -> str:
    """A name that arctrl can read back from `Comment[…]` or a column's header."""
    name = _LINE_BREAK.sub(" ", printable(original))
    if width(name) > _MAX_LABEL:
        return f"{cut(name, _MAX_LABEL - 7)}~{digest(original, 6)}"
    return name if name.strip() else "unnamed"


def comment_names(originals: list[str], reserved: Iterable[str]) -> list[str]:
    """A valid, unique name for each comment. Repeats are numbered in the crate's order."""
    # arctrl reads `Comment[<x>]` as `x`, so enclosing angle brackets become round ones.
    labels = [label(original) for original in originals]
    labels = [f"({name[1:-1]})" if name[0] + name[-1] == "<>" else name for name in labels]
    counts = dict.fromkeys(reserved, 1)
    spoken_for = set(labels)
    names = []
    for stem in labels:
        name = stem
        if stem in counts:
            while name in spoken_for:
                counts[stem] += 1
                name = f"{stem} ({counts[stem]})"
            spoken_for.add(name)
        counts.setdefault(stem, 1)
        names.append(name)
    return names
