"""An ARC's cells, as openpyxl reads them."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import openpyxl

_WORD = re.compile(r"[^\W_]+")
_RESOLVER = re.compile(r"https?://(?:dx\.|www\.)?(?:doi|orcid)\.org/(?=\d)|\bdoi:\s*(?=10\.)")


def words_in(text: str) -> list[str]:
    """A DOI and an ORCID iD are the same with their resolver and without."""
    return _WORD.findall(_RESOLVER.sub(" ", text.casefold()))


@dataclass(frozen=True)
class Cell:
    # Its row's name, or in a table its column's.
    label: str
    text: str
    # Its column, if that is a contact's.
    contact: int | None = None

    @cached_property
    def words(self) -> str:
        return f" {' '.join(words_in(self.text))} "


def cells_of(files: Mapping[str, bytes]) -> list[Cell]:
    cells = [Cell("LICENSE", files["LICENSE"].decode())] if "LICENSE" in files else []
    for path in sorted(path for path in files if path.endswith(".xlsx")):
        for sheet in openpyxl.load_workbook(io.BytesIO(files[path]), read_only=True):
            rows = [[str(one or "") for one in row] for row in sheet.iter_rows(values_only=True)]
            cells += _by_row(rows) if sheet.title.startswith("isa_") else _by_column(rows)
    return [cell for cell in cells if cell.text.strip()]


def _by_row(rows: list[list[str]]) -> Iterator[Cell]:
    section = ""
    for label, *texts in filter(None, rows):
        section = label if label.isupper() and "[" not in label else section
        for column, text in enumerate(texts):
            yield Cell(label, text, column if section == "INVESTIGATION CONTACTS" else None)


def _by_column(rows: list[list[str]]) -> Iterator[Cell]:
    for row in rows[1:]:
        yield from map(Cell, map(str.strip, rows[0]), row)
