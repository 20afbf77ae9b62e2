"""A folder as the target of catalogs."""

import asyncio
import os
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

from arcdock.kernel.errors import UnavailableError


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self.name = str(self._root)

    async def stamp(self, path: str) -> str | None:
        try:
            found = await asyncio.to_thread((self._root / path).stat)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UnavailableError("The catalogs' folder cannot be read.") from error
        return f"{found.st_mtime_ns}-{found.st_size}"

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        try:
            await _replace(self._root / path, pieces)
        except OSError as error:
            raise UnavailableError("The catalogs' folder cannot be written.") from error


async def _replace(path: Path, pieces: AsyncIterator[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The "~" keeps this pattern from matching another RDI's files, as no RDI's name has one.
    for left_by_a_crash in path.parent.glob(f".{path.name}~*"):
        left_by_a_crash.unlink(missing_ok=True)
    draft = path.with_name(f".{path.name}~{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            async for piece in pieces:
                await asyncio.to_thread(file.write, piece)
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        await asyncio.to_thread(os.fsync, folder)
    finally:
        os.close(folder)
