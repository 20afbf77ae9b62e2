"""Parses in a process of its own, so that no page can stall uploads or exhaust their memory."""

import asyncio
import pickle
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from arcdock.harvest.pull.model.pages import Finding, Page, PageError, Reply, Sitemap


class ReaderProcess:
    def __init__(self, command: Sequence[str], seconds: float = 60) -> None:
        self._command = command
        self._seconds = seconds
        self._process: Process | None = None
        self._turn = asyncio.Lock()

    async def sitemap(self, reply: Reply) -> Sitemap:
        return cast(Sitemap, await self._ask(reply))

    async def page(self, page: Page) -> Finding:
        return cast(Finding, await self._ask(page))

    async def aclose(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _ask(self, task: Page | Reply) -> object:
        async with self._turn:
            try:
                async with asyncio.timeout(self._seconds):
                    answer = await self._exchange(task)
            except BaseException as error:
                await self.aclose()  # Its answer would be taken for the next task's.
                if isinstance(error, TimeoutError):
                    raise PageError(f"Reading it takes over {self._seconds:g} s") from None
                if isinstance(error, asyncio.IncompleteReadError | ConnectionError):
                    raise PageError("The process that was reading it died") from None
                raise
        if isinstance(answer, PageError):
            raise answer
        return answer

    async def _exchange(self, task: Page | Reply) -> object:
        if self._process is None or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *self._command, stdin=PIPE, stdout=PIPE
            )
        tasks, answers = self._process.stdin, self._process.stdout
        assert tasks and answers
        tasks.write(pickle.dumps(task))
        await tasks.drain()
        return pickle.loads(await answers.readexactly(int.from_bytes(await answers.readexactly(4))))
