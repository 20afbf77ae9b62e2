"""A record on a web page, and what becomes of it."""

import io
import json
from functools import cached_property

import openpyxl

from arcdock.convert.convert import convert
from arcdock.sources.formats import page
from arcdock.sources.pull import reading
from arcdock.sources.records import Document
from tests.support.catalogs import entry

URL = "https://rdi.example/1"
RECORD = {
    "@context": "https://schema.org/",
    "@type": "Dataset",
    "identifier": "rec-1",
    "name": "Soil cores",
}


def pulled_crates(body):
    found = reading.read(Document(URL, body, listed_as=URL), page.read_list, None, "")
    return [reading.crate_from(one.content, "rec-1") for one in found]


class Mapped:
    def __init__(self, **fields):
        document = Document(URL, json.dumps(RECORD | fields).encode(), listed_as=URL)
        [found] = reading.read(document, page.read, None, "")
        self.crate = reading.crate_from(found.content, "rec-1")

    @cached_property
    def arc(self):
        return convert(self.crate)

    @cached_property
    def entry(self):
        return json.loads(entry(self.crate))

    @cached_property
    def sheets(self):
        return {
            sheet.title: [[(cell or "").strip() for cell in row] for row in sheet.values]
            for path, content in self.arc.files.items()
            if path.endswith(".xlsx")
            for sheet in openpyxl.load_workbook(io.BytesIO(content))
        }

    @property
    def text(self):
        """Of all cells."""
        return "\n".join(cell for rows in self.sheets.values() for row in rows for cell in row)

    def row(self, label):
        """The investigation's cells after a label, up to the last that is filled."""
        rows = self.sheets["isa_investigation"]
        cells = next((row[1:] for row in rows if row[0] in (label, f"Investigation {label}")), [])
        while cells and not cells[-1]:
            cells.pop()
        return cells

    @property
    def people(self):
        """First and last names."""
        last, first = self.row("Person Last Name"), self.row("Person First Name")
        return list(zip(first + [""] * (len(last) - len(first)), last, strict=True))

    @property
    def notes(self):
        return "\n".join(self.arc.adjustments)
