"""Converts in worker processes, under limits. It does not load the converter itself."""

from arcdock.convert.blobs import Content
from arcdock.convert.result import ConversionError
from arcdock.sandbox.pool import WorkerPool
from arcdock.telemetry import traces

# A crate gets its CPU time once more for each this many bytes.
_BYTES_PER_ALLOWANCE = 4 << 20


class SandboxedConverter:
    def __init__(self, seconds: float, memory_mb: int) -> None:
        self._seconds = seconds
        self._pool = WorkerPool[tuple[bytes, bool], Content](
            ("-m", "arcdock.convert.worker"),
            Content,
            error=ConversionError,
            activity="Converting the crate",
            memory_mb=memory_mb,
        )
        self.close = self._pool.close

    async def convert(self, crate: bytes, unpacked_size: int = 0, memory_mb: int = 0) -> Content:
        seconds = self._seconds * (1 + (unpacked_size or len(crate)) / _BYTES_PER_ALLOWANCE)
        with traces.step("convert"):
            task = crate, bool(unpacked_size)
            return await self._pool.run(task, seconds=seconds, memory_mb=memory_mb)
