"""Turns a crate into the files of its ARC."""

import re

import msgspec

from arcdock.crate.payload import ROOT_ID, read_crate
from arcdock.crate.text import as_utf8
from arcdock.gitsync.adapters.converter import mapping
from arcdock.gitsync.adapters.converter.adjustments import Adjustments, quoted
from arcdock.gitsync.adapters.converter.cwl import CwlWriter
from arcdock.gitsync.adapters.converter.entities import Entities
from arcdock.gitsync.adapters.converter.licence import licence_text
from arcdock.gitsync.adapters.converter.normalise import FOLDERS, Normaliser, Part
from arcdock.gitsync.adapters.converter.reading import Reader
from arcdock.gitsync.adapters.converter.speedups.install import install_speedups
from arcdock.gitsync.adapters.converter.xlsx import printable
from arcdock.gitsync.conversion import CRATE_PATH, LICENSE_PATH, ConversionError, ConvertedArc
from arcdock.kernel.errors import InvalidError, TooLargeError

_MAX_REASON = 300

install_speedups()


def convert(crate: bytes) -> ConvertedArc:
    """The same content always gives the same workbooks. Reads no clock, file or network."""
    try:
        utf8 = as_utf8(crate)
        payload = read_crate(utf8)
    except (InvalidError, TooLargeError) as error:
        raise ConversionError(f"The crate is not valid: {error}") from None
    adjustments = Adjustments()
    reader = Reader(Entities(payload, adjustments), adjustments)
    parts = Normaliser(reader).parts(payload.identifier)
    cwl = CwlWriter(reader)
    files = {f"{folder}/.gitkeep": b"" for folder in FOLDERS.values()}
    for part in parts:
        files |= _files_of(part, adjustments)
        if part.cwl and (text := cwl.text(part.cwl)):
            folder = f"{FOLDERS[part.kind]}/{part.node.properties['identifier']}"
            files[f"{folder}/{part.kind.lower()}.cwl"] = text.encode()
    if licence := licence_text(reader.entities.by_id[ROOT_ID], reader):
        files[LICENSE_PATH] = licence.encode()
    files[CRATE_PATH] = msgspec.json.format(utf8, indent=2) + b"\n"
    root = parts[0].node.properties
    return ConvertedArc(
        title=printable(root.get("name") or root.get("headline") or ""),
        description=printable(root.get("description") or ""),
        files=files,
        adjustments=adjustments.sentences(),
    )


def _files_of(part: Part, adjustments: Adjustments) -> dict[str, bytes]:
    try:
        return mapping.files_of(part, adjustments)
    except MemoryError:
        raise
    except Exception as error:  # arctrl raises nothing more specific.
        reason = re.sub(r"\s+", " ", printable(str(error)))[:_MAX_REASON]
        subject = f"{part.kind.lower()} {quoted(part.node.Id)}"
        raise ConversionError(f"arctrl cannot convert the {subject}: {reason}") from error
