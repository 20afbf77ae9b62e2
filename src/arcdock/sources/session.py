"""A pull's access to a site: polite requests, and parsing that cannot stall or exhaust it."""

import asyncio
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Concatenate, cast

from arcdock.sandbox.pool import WorkerLostError, WorkerPool
from arcdock.sources.http.bodies import call_inflated
from arcdock.sources.http.polite import PoliteWeb
from arcdock.sources.records import Document, SourceError
from arcdock.sources.site import Site

# For each 4 MiB, as a list may hold thousands of records.
_CPU_SECONDS = 60


class Sandbox:
    def __init__(self) -> None:
        self._pool = WorkerPool[bytes, bytes](
            ("-m", "arcdock.sources.worker"),
            bytes,
            error=SourceError,
            activity="Reading it",
            memory_mb=1024,
        )
        self._one_worker = asyncio.Lock()
        self.close = self._pool.close

    async def run[R](self, call: Callable[[], R], size: int = 0) -> R:
        seconds = _CPU_SECONDS * max(1, size / (4 << 20))
        try:
            async with self._one_worker:
                answer = await self._pool.run(pickle.dumps(call), seconds=seconds)
        except WorkerLostError:
            raise SourceError("The process that was reading it died") from None
        return cast(R, pickle.loads(answer))


@dataclass(frozen=True)
class SiteSession:
    site: Site
    web: PoliteWeb
    sandbox: Sandbox

    async def fetch(self, url: str, *, accept: str | None = None) -> Document:
        return await self.web.fetch(self.site, url, accept=accept, any_type=True)

    async def parse[**P, R](
        self,
        function: Callable[Concatenate[Document, P], R],
        document: Document,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        call = partial(call_inflated, function, document, *args, **kwargs)
        return await self.sandbox.run(call, len(document.body))
