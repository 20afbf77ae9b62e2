"""Reads crates in a worker process, which is started when the first one needs it."""

import logging

from arcdock.ingest.search.model.description import (
    Description,
    StoredCrate,
    UnreadCrateError,
    unread,
)
from arcdock.sandbox.pool import Program, WorkerPool

log = logging.getLogger(__name__)

_READING = Program[list[StoredCrate], list[Description]](
    "arcdock.ingest.search.worker",
    list[Description],
    UnreadCrateError,
    "Reading the crate",
    5 << 20,
)
_SECONDS = 10
MEMORY_MB = 2048


class SandboxedReader:
    def __init__(self) -> None:
        self._pool: WorkerPool[list[StoredCrate], list[Description]] | None = None

    async def read(self, crates: list[StoredCrate]) -> list[Description]:
        self._pool = self._pool or WorkerPool(_READING, _SECONDS, MEMORY_MB)
        try:
            return await self._pool.run(crates, sum(crate.size for crate in crates))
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
