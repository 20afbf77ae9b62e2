"""Turns a crate into the files of its ARC."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from arcdock.crate.payload import ROOT_ID, RoCratePayload, read_crate
from arcdock.crate.text import as_utf8
from arcdock.gitsync.adapters.converter import mapping
from arcdock.gitsync.adapters.converter.adjustments import Adjustments, quoted
from arcdock.gitsync.adapters.converter.cwl import CwlWriter
from arcdock.gitsync.adapters.converter.entities import Entities
from arcdock.gitsync.adapters.converter.licence import licence_text
from arcdock.gitsync.adapters.converter.normalise import FOLDERS, Normaliser
from arcdock.gitsync.adapters.converter.reading import Reader
from arcdock.gitsync.adapters.converter.speedups.install import install_speedups
from arcdock.gitsync.adapters.converter.xlsx import printable
from arcdock.gitsync.conversion import CRATE_PATH, LICENSE_PATH, ConversionError, ConvertedArc

_MAX_REASON = 300

install_speedups()


def convert(crate: bytes) -> ConvertedArc:
    """The same content always gives the same workbooks. Reads no clock, file or network."""
    with _failing_as("The crate is not valid"):
        utf8 = as_utf8(crate)
        payload = read_crate(utf8)
    with _failing_as("The crate cannot be converted"):
        return _converted(utf8, payload)


def _converted(utf8: bytes, payload: RoCratePayload) -> ConvertedArc:
    adjustments = Adjustments()
    reader = Reader(Entities(payload, adjustments), adjustments)
    parts = Normaliser(reader).parts(payload.identifier)
    cwl = CwlWriter(reader)
    files = {f"{folder}/.gitkeep": b"" for folder in FOLDERS.values()}
    for part in parts:
        with _failing_as(f"The {part.kind.lower()} {quoted(part.node.Id)} cannot be converted"):
            files |= mapping.files_of(part, adjustments)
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


@contextmanager
def _failing_as(summary: str) -> Iterator[None]:
    """Conversion is pure, so whatever fails now fails again, except for want of memory."""
    try:
        yield
    except (ConversionError, MemoryError):
        raise
    except Exception as error:  # arctrl raises nothing more specific.
        reason = " ".join(printable(str(error)[:_MAX_REASON]).split())
        raise ConversionError(f"{summary}: {reason}") from error
