"""Parses in a process of its own, so that no page can stall uploads or exhaust their memory."""

import asyncio
import pickle
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Self, cast

from arcdock.sources.pages import Finding, Page, PageError, Reply, Sitemap


class ReaderProcess:
    """Each user enters it. The process starts on demand, and ends when the last has left."""

    def __init__(self, command: Sequence[str], seconds: float = 60) -> None:
        self._command = command
        self._seconds = seconds
        self._process: Popen[bytes] | None = None
        self._users = 0
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        self._users += 1
        return self

    async def __aexit__(self, *_: object) -> None:
        self._users -= 1
        if not self._users:
            await self._stop()

    async def sitemap(self, reply: Reply) -> Sitemap:
        return cast(Sitemap, await self._ask(reply))

    async def page(self, page: Page) -> Finding:
        return cast(Finding, await self._ask(page))

    async def _ask(self, task: Page | Reply) -> object:
        async with self._turn:
            # uvloop would fork, which is not safe beside gRPC's threads.
            self._process = self._process or Popen(self._command, stdin=PIPE, stdout=PIPE)
            try:
                async with asyncio.timeout(self._seconds):
                    answer = await asyncio.to_thread(_exchange, self._process, task)
            except BaseException as error:
                await self._stop()  # Its answer would be taken for the next task's.
                if isinstance(error, TimeoutError):
                    raise PageError(f"Reading it takes over {self._seconds:g} s") from None
                if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    raise PageError("The process that was reading it died") from None
                raise
        if isinstance(answer, PageError):
            raise answer
        return answer

    async def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            await asyncio.to_thread(_reap, process)


def _exchange(process: Popen[bytes], task: Page | Reply) -> object:
    assert process.stdin and process.stdout
    pickle.dump(task, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _reap(process: Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        pass
