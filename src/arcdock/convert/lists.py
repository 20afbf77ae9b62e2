"""Keeps the lists in metadata cells readable: roles, parameters and components.

arctrl joins them with semicolons, and cannot open an ARC where an item holds one itself.
"""

from collections.abc import Callable
from typing import Any

from fable_library.array_ import Array
from fable_library.list import of_seq

from arcdock.convert.xlsx import MAX_CELL, cut, width

type Join = Callable[[str, Any], dict[str, str]]


class MendedList(str):
    """The text of a list in which an item had to change."""


def joining_safely(join: Join) -> Join:
    def joined(separator: str, items: Any) -> dict[str, str]:
        alone: Any = Array[Any] if isinstance(items, Array) else of_seq
        singles = [join(separator, alone([item])) for item in items]
        if not singles:
            return join(separator, items)
        return {key: _mended([single[key] for single in singles]) for key in singles[0]}

    return joined


def joined_terms(separator: str, terms: Any) -> dict[str, str]:
    """A faster version of arctrl's function that joins terms, such as a contact's roles."""
    held = list(terms)
    return {
        "TermNameAgg": _mended([one.Name for one in held]),
        "TermAccessionNumberAgg": _mended([one.TermAccessionNumber for one in held]),
        "TermSourceREFAgg": _mended([one.TermSourceREF for one in held]),
    }


def _mended(items: list[str]) -> str:
    if not any(items):
        return ""
    text = ";".join(items)
    if text.count(";") < len(items) and width(text) <= MAX_CELL:
        return text
    share = MAX_CELL if width(text) <= MAX_CELL else max(MAX_CELL // len(items) - 1, 0)
    return MendedList(";".join(cut(item.replace(";", ","), share) for item in items))
