"""Conversion and export as programs for the sandbox. This module does not load arctrl itself."""

from collections.abc import Sequence

from arcdock.contracts.corrections import Correction
from arcdock.convert.blobs import Content
from arcdock.convert.export.folder import Exported, Folder
from arcdock.convert.result import Conversion, ConversionError
from arcdock.kernel.rdis import KnownRdis
from arcdock.sandbox.pool import Program, WorkerPool
from arcdock.telemetry import traces

_CONVERTING = Program[Conversion, Content](
    "arcdock.convert.worker", Content, ConversionError, "Converting the crate", 4 << 20
)
# Workbooks are compressed, so fewer of their bytes take as long.
EXPORTING = Program[Folder, Exported](
    "arcdock.convert.export.worker", Exported, ConversionError, "Reading the ARC folder", 256 << 10
)
type Exporter = WorkerPool[Folder, Exported]


class SandboxedConverter:
    def __init__(self, seconds: float, memory_mb: int, rdis: KnownRdis | None = None) -> None:
        self._rdis = rdis or KnownRdis()
        self._pool = WorkerPool(_CONVERTING, seconds, memory_mb)
        self.close = self._pool.close

    async def convert(
        self,
        crate: bytes,
        rdi: str = "",
        unpacked_size: int = 0,
        memory_mb: int = 0,
        corrections: Sequence[Correction] = (),
    ) -> Content:
        with traces.step("convert"):
            described = self._rdis.get(rdi) if rdi else None
            task = Conversion(crate, bool(unpacked_size), described, tuple(corrections))
            return await self._pool.run(task, unpacked_size or len(crate), memory_mb)
