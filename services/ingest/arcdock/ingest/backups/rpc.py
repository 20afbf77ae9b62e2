"""The methods that take and restore backups."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC

from arcdock.contracts.backups import page_in
from arcdock.ingest.backups.use_cases.backing_up import BackingUp
from arcdock.ingest.backups.use_cases.restoring import Restoring
from arcdock.kernel.errors import TooLargeError
from arcdock.rpc.calls import Call
from arcdock.v1 import backup_pb2 as pb

_PIECE_BYTES = 1 << 20
# A page has about 4 MiB, unless it is a single ARC with several very large crates.
_MAX_PAGE_BYTES = 1 << 30


@dataclass
class BackupRpc:
    _backing_up: BackingUp
    _restoring: Restoring

    async def ReadBackupPage(
        self, call: Call, request: pb.ReadBackupPageRequest
    ) -> AsyncIterator[pb.BackupPiece]:
        page = await self._backing_up.page(call.caller, request.page_token)
        packed = await asyncio.to_thread(page.packed)
        for start in range(0, len(packed), _PIECE_BYTES):
            yield pb.BackupPiece(data=packed[start : start + _PIECE_BYTES])

    async def BeginRestore(self, call: Call, request: pb.BeginRestoreRequest) -> pb.Restore:
        taken_at = request.taken_at.ToDatetime(UTC)
        restore_id = await self._restoring.begin(
            call.caller, request.format, taken_at, replaces_arcs=request.replace
        )
        return pb.Restore(restore_id=restore_id)

    async def RestorePage(self, call: Call, pieces: AsyncIterator[pb.RestorePiece]) -> pb.Restore:
        restore_id, packed = "", bytearray()
        async for piece in pieces:
            restore_id = restore_id or piece.restore_id
            packed += piece.data
            if len(packed) > _MAX_PAGE_BYTES:
                raise TooLargeError(f"A page's limit is {_MAX_PAGE_BYTES >> 30} GiB.")
        page = await asyncio.to_thread(page_in, bytes(packed))
        await self._restoring.store(call.caller, restore_id, page)
        return pb.Restore(restore_id=restore_id)

    async def CompleteRestore(self, call: Call, request: pb.CompleteRestoreRequest) -> pb.Restore:
        await self._restoring.complete(call.caller, request.restore_id, request.documents)
        return pb.Restore(restore_id=request.restore_id)
