"""Exports in a worker process, under limits. It does not load arctrl itself."""

from arcdock.convert.export.folder import Exported, Folder
from arcdock.convert.result import ConversionError
from arcdock.sandbox.pool import WorkerPool

# A folder gets its CPU time once more for each this many bytes of workbooks, which are compressed.
_BYTES_PER_ALLOWANCE = 256 << 10


class SandboxedExporter:
    def __init__(self, seconds: float, memory_mb: int) -> None:
        self._seconds = seconds
        self._pool = WorkerPool[Folder, Exported](
            ("-m", "arcdock.convert.export.worker"),
            Exported,
            error=ConversionError,
            activity="Reading the ARC folder",
            memory_mb=memory_mb,
        )
        self.close = self._pool.close

    async def export(self, folder: Folder) -> Exported:
        size = sum(map(len, folder.files.values()))
        return await self._pool.run(
            folder, seconds=self._seconds * (1 + size / _BYTES_PER_ALLOWANCE)
        )
