"""Finds the cells whose values arctrl's mapping has not carried into the crate."""

import re
from collections.abc import Iterator, Mapping

from arcdock.convert.export.workbooks import Cells

_WORD = re.compile(r"[^\W_]+")
# Rows and columns whose values follow from the folders and accessions, so they are not lost.
_DERIVED = re.compile(r"File Name|Term Source REF", re.IGNORECASE)
_METADATA_SHEET = re.compile(r"(isa_)?(investigation|study|assay|workflow|run)", re.IGNORECASE)


def omissions_from(crate: object, sheets: Mapping[str, Mapping[str, Cells]]) -> Iterator[str]:
    """A sentence for each workbook that has values which the crate lacks.

    `sheets` is by workbook path, then by sheet name. A value counts as kept if all its words occur
    somewhere in the crate.
    """
    kept = {word for text in _texts_in(crate) for word in _words(text)}
    for path, by_name in sheets.items():
        lost = {
            label: None
            for name, cells in by_name.items()
            for label, value in _labelled(cells, by_row=bool(_METADATA_SHEET.fullmatch(name)))
            if not _DERIVED.search(label) and not kept.issuperset(_telling_words(value))
        }
        if lost:
            yield f"The crate has no place for values of {', '.join(lost)} in {path}."


def _labelled(cells: Cells, *, by_row: bool) -> Iterator[tuple[str, str]]:
    for (row, column), value in cells.items():
        heading = (row, 1) if by_row else (1, column)
        if heading != (row, column):
            yield f'"{cells.get(heading, "").strip() or "(no heading)"}"', value


def _telling_words(value: str) -> Iterator[str]:
    """The words to look for. Of an accession or ORCID only the last, as the rest may change."""
    for part in value.split(";"):
        words = _words(part)
        yield from words[-1:] if ":" in part and " " not in part.strip() else words


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(child)
    else:
        yield str(value)
