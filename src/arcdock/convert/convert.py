"""Turns a crate into the files of its ARC."""

import gc
from collections.abc import Mapping, Sequence

import msgspec

from arcdock.contracts.corrections import Correction
from arcdock.convert import isa, mapping
from arcdock.convert.adjustments import Adjustments, quoted
from arcdock.convert.failures import failing_as
from arcdock.convert.layout import FOLDERS
from arcdock.convert.parts import Part, Parts
from arcdock.convert.reading import Reader
from arcdock.convert.result import CRATE_PATH, ConvertedArc
from arcdock.convert.speedups.install import install_speedups
from arcdock.crate.graph import size_of
from arcdock.crate.payload import read_crate
from arcdock.crate.text import HUGE_BYTES, as_utf8
from arcdock.dataset.corrections import corrected, marks_of
from arcdock.kernel.compression import pack, unpack
from arcdock.kernel.words import printable

install_speedups()


def convert(
    crate: bytes, rdi: Mapping[str, str] | None = None, corrections: Sequence[Correction] = ()
) -> ConvertedArc:
    """The same content always gives the same workbooks. Reads no clock, file or network.

    `rdi` has the texts of the comments `RDI`, `RDI Description` and `RDI URL`, by their names.
    `corrections` show in every file but the copy of the crate.
    """
    with failing_as("The crate is not valid"):
        utf8 = as_utf8(crate)
        payload = read_crate(utf8)
    # To save memory, a huge crate's text stays compressed until its graph has been freed.
    is_huge = len(utf8) > HUGE_BYTES
    text = pack(utf8) if is_huge else utf8
    del crate, utf8
    with failing_as("The crate cannot be converted"):
        adjustments = Adjustments()
        identifier, payload = payload.identifier, corrected(payload, corrections)
        marks = marks_of(corrections)
        reader = Reader(payload, adjustments)
        parts = Parts(reader, size_of(payload.graph), rdi or {}, marks).read(identifier)
        del payload, reader
        arc = _converted(parts, adjustments)
        del parts
        if is_huge:
            gc.collect()
        arc.files[CRATE_PATH] = (
            msgspec.json.format(unpack(text) if is_huge else text, indent=2) + b"\n"
        )
        return arc


def _converted(parts: list[Part], adjustments: Adjustments) -> ConvertedArc:
    files = {f"{folder}/.gitkeep": b"" for folder in FOLDERS.values()}
    # In reverse, because the investigation's workbook repeats the metadata of its studies, and a
    # study's that of its assays. `files_of` must have fixed their comment names by then.
    for part in reversed(parts):
        with failing_as(f"The {part.kind.lower()} {quoted(part.id)} cannot be converted"):
            files |= mapping.files_of(part, adjustments)
        files |= {path: text.encode() for path, text in part.texts.items()}
    root = parts[0].isa
    return ConvertedArc(
        title="" if root.Title == isa.BLANK else printable(root.Title),
        description=printable(root.Description),
        files=files,
        adjustments=adjustments.sentences(),
    )
