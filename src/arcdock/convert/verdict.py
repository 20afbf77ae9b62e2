"""What a trial conversion says about a crate."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from arcdock.contracts.corrections import Correction
from arcdock.convert.blobs import Content
from arcdock.convert.result import ConversionError
from arcdock.kernel.errors import Problem


class Converter(Protocol):
    async def convert(
        self,
        crate: bytes,
        rdi: str = "",
        unpacked_size: int = 0,
        memory_mb: int = 0,
        corrections: Sequence[Correction] = (),
    ) -> Content:
        """Raises ConversionError if this crate can never become an ARC.

        With `rdi`, the ARC gets the comments that describe that RDI.
        With `unpacked_size` the crate is compressed, and only the worker ever holds it whole.
        `memory_mb` lowers the usual limit.
        """


class Verdict(Struct, frozen=True):
    """No problems means that the crate converts."""

    problems: tuple[Problem, ...] = ()
    adjustments: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


async def try_converting(converter: Converter, crate: bytes, rdi: str = "") -> Verdict:
    try:
        content = await converter.convert(crate, rdi)
    except ConversionError as error:
        return Verdict(problems=(Problem("conversion", (), str(error)),))
    return Verdict(adjustments=content.adjustments, files=tuple(sorted(content.blobs)))
