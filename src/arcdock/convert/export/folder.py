"""The input and the result of an export, which turns an ARC folder into a crate."""

import re
import zipfile
from typing import IO

from msgspec import Struct

INVESTIGATION = "isa.investigation.xlsx"

PART_FOLDER = re.compile(r"(studies|assays|workflows|runs)(/[^/]+)?")
WORKBOOK = re.compile(
    r"isa\.investigation\.xlsx"
    r"|(studies|assays|workflows|runs)/[^/]+/isa\.(study|assay|workflow|run|datamap)\.xlsx"
)
# The files whose content arctrl asks for.
READ = re.compile(
    rf"{WORKBOOK.pattern}|LICENSE(\.txt|\.md|\.rst)?"
    r"|workflows/[^/]+/workflow\.cwl|runs/[^/]+/run\.(cwl|yml)"
)


class Folder(Struct, frozen=True):
    # The paths of all files: sorted, relative and with forward slashes.
    paths: list[str]
    # The content of those that match READ.
    files: dict[str, bytes]


class Exported(Struct, frozen=True):
    crate: bytes
    # A sentence for each thing that the crate lacks.
    omissions: list[str]


def is_our_workbook(stream: IO[bytes]) -> bool:
    """Whether arcdock wrote the workbook: no other tool leaves it uncompressed and dated 1980."""
    return all(
        part.compress_type == zipfile.ZIP_STORED and part.date_time[0] == 1980
        for part in zipfile.ZipFile(stream).infolist()
    )
