"""Reads crates in a worker process, which is started when the first one needs it."""

import logging

from arcdock.ingest.search.model.description import (
    Description,
    StoredCrate,
    UnreadCrateError,
    unread,
)
from arcdock.sandbox.pool import WorkerPool

log = logging.getLogger(__name__)

_SECONDS, _SECONDS_PER_BYTE = 10, 2 / (1 << 20)
_MEMORY_MB = 2048


class SandboxedReader:
    def __init__(self) -> None:
        self._pool: WorkerPool[list[StoredCrate], list[Description]] | None = None

    async def read(self, crates: list[StoredCrate]) -> list[Description]:
        self._pool = self._pool or WorkerPool(
            ("-m", "arcdock.ingest.search.worker"),
            list[Description],
            error=UnreadCrateError,
            activity="Reading the crate",
            memory_mb=_MEMORY_MB,
        )
        seconds = _SECONDS + _SECONDS_PER_BYTE * sum(crate.size for crate in crates)
        try:
            return await self._pool.run(crates, seconds=seconds)
        except UnreadCrateError as error:
            if len(crates) > 1:
                return [one for crate in crates for one in await self.read([crate])]
            log.error(
                "The ARC is indexed by name only: %s", error, extra={"arc_id": crates[0].arc_id}
            )
            return [unread(crates[0], str(error))]

    def close(self) -> None:
        if self._pool:
            self._pool.close()
