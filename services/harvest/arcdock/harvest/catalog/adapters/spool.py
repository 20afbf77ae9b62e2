"""A spool in a file without a name, so that a crash leaves nothing behind."""

import os
import weakref
from pathlib import Path
from tempfile import TemporaryFile

from arcdock.kernel.errors import UnavailableError


class FileSpool:
    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, offset: int, data: bytes) -> None:
        try:
            while data:
                written = os.pwrite(self._file.fileno(), data, offset)
                data, offset = data[written:], offset + written
        except OSError as error:
            raise UnavailableError("There is no room to make the catalog.") from error

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, offset)
