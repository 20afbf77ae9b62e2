"""What converting a crate gives, and which files of a repository belong to it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from arcdock.contracts.corrections import Correction
from arcdock.kernel.rdis import Rdi

# Raise it when the same crate would give other files; `arcdock resync --outdated` relies on it.
CONVERTER_VERSION = 3

CRATE_PATH = "ro-crate-metadata.json"
INVESTIGATION_PATH = "isa.investigation.xlsx"
LICENSE_PATH = "LICENSE"
README_PATH = "README.md"

_MANAGED = re.compile(
    r"""
    isa\.investigation\.xlsx | ro-crate-metadata\.json | LICENSE | README\.md
    | (studies|assays|workflows|runs)/\.gitkeep
    | studies/[\w\ -]+/(isa\.(study|datamap)\.xlsx | (protocols|resources)/\.gitkeep)
    | assays/[\w\ -]+/(isa\.(assay|datamap)\.xlsx | (protocols|dataset)/\.gitkeep)
    | workflows/[\w\ -]+/(isa\.(workflow|datamap)\.xlsx | workflow\.cwl)
    | runs/[\w\ -]+/(isa\.(run|datamap)\.xlsx | run\.(cwl|yml))
    | (studies|assays|workflows|runs)/[\w\ -]+/README\.md
    """,
    re.VERBOSE | re.ASCII,
)


class Conversion(NamedTuple):
    """What a worker is asked to convert."""

    crate: bytes
    is_packed: bool
    rdi: Rdi | None
    corrections: tuple[Correction, ...]


@dataclass(frozen=True, slots=True)
class ConvertedArc:
    title: str
    description: str
    # Everything that arcdock writes into the repository, by relative path.
    files: dict[str, bytes]
    # A sentence for each thing that was changed or cut to make the workbooks.
    adjustments: tuple[str, ...]


class ConversionError(Exception):
    """The crate cannot become an ARC, now or later. The message is for its author."""


def is_managed(path: str) -> bool:
    """Whether arcdock writes files of this kind, and so may replace or remove this one."""
    return _MANAGED.fullmatch(path) is not None
