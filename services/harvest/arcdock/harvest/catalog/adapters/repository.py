"""The branch `main` of a git repository as the target of catalogs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from arcdock.git.branch import Branch, top_file
from arcdock.git.errors import BranchMovedError, CredentialsError, RefusedError
from arcdock.git.model import NewCommit, blob_of_pieces
from arcdock.kernel.errors import UnavailableError

_RACES = 5
_PIECE = 1 << 20
# GitLab bans an address after some failed logins, and gitsync may have the same address.
_AFTER_A_WRONG_TOKEN_SECONDS = 600


class Repository:
    def __init__(self, name: str, open_branch: Callable[[], Branch], scratch: Path) -> None:
        self.name = name
        self._open_branch = open_branch
        self._scratch = scratch
        self._refusal, self._refused_until = "", -math.inf

    async def stamp(self, path: str) -> str | None:
        tip = await self._in_thread(lambda: self._open_branch().tip(top_file(path)))
        return tip[1] if tip else None

    async def put(self, path: str, media_type: str, pieces: AsyncIterator[bytes]) -> None:
        """Commits the catalog by way of a temporary file, as git needs the size before
        the content."""
        try:
            with TemporaryFile(dir=self._scratch) as file:
                async for piece in pieces:
                    await asyncio.to_thread(file.write, piece)
                await self._in_thread(partial(self._commit, path, file))
        except OSError as error:
            raise UnavailableError("There is no room to make the commit.") from error

    def _commit(self, path: str, file: IO[bytes]) -> None:
        size = file.tell()
        file.seek(0)
        blob = blob_of_pieces(iter(partial(file.read, _PIECE), b""), size)
        for _ in range(_RACES):
            branch = self._open_branch()
            parent, held = branch.tip(top_file(path)) or (None, None)
            if held == blob.id:
                return
            message, now = f"Update {path}\n", int(time.time())
            try:
                branch.push(NewCommit(parent, {path: blob}, message, now, is_first=not parent))
            except BranchMovedError:
                continue
            return
        raise UnavailableError("The branch keeps moving.")

    async def _in_thread[T](self, work: Callable[[], T]) -> T:
        if time.monotonic() < self._refused_until:
            raise UnavailableError(self._refusal)
        try:
            return await asyncio.to_thread(work)
        except CredentialsError as error:
            self._refusal = str(error)
            self._refused_until = time.monotonic() + _AFTER_A_WRONG_TOKEN_SECONDS
            raise
        except RefusedError as error:
            raise UnavailableError(str(error)) from error
