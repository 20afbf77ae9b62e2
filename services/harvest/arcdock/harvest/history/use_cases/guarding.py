"""Keeps reports from being read while a restore may have brought erased names back into them."""

import math
from collections.abc import Awaitable, Callable
from time import monotonic

from arcdock.contracts.history import OwedErasure
from arcdock.contracts.restores import RESTORE_SECONDS, Server
from arcdock.harvest.history.model import by_rdi
from arcdock.harvest.history.ports import Eraser
from arcdock.kernel.batching import Batcher


class ReportGuard:
    def __init__(
        self,
        server: Callable[[], Awaitable[Server]],
        owed: Callable[[], Awaitable[list[OwedErasure]]],
        reports: Eraser,
    ) -> None:
        """`owed` asks ingest, which answers only after it has redone any erasure that was lost."""
        self._server = server
        self._owed = owed
        self._reports = reports
        self._looks = Batcher(self._look, max_items=10_000)
        self._databases: str | None = None
        self._looked_at = -math.inf

    async def require_forgotten(self) -> None:
        if monotonic() - self._looked_at > RESTORE_SECONDS:
            await self._looks.submit(None)

    async def _look(self, waiting: list[None]) -> list[None]:
        began, server = monotonic(), await self._server()
        if not server.has_run_on(self._databases, monotonic() - self._looked_at):
            for erased in by_rdi(await self._owed()):
                await self._reports.erase(erased)
        self._databases, self._looked_at = server.databases, began
        return waiting
