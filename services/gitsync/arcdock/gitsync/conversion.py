"""What converting a crate gives."""

from dataclasses import dataclass

# Raise it when the same crate would give other files; `arcdock resync --outdated` relies on it.
CONVERTER_VERSION = 1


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
