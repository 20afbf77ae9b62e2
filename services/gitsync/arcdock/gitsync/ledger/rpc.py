"""The method by which ingest reads and extends the ledger."""

from dataclasses import dataclass

from arcdock.gitsync.ledger.use_cases import Ledger
from arcdock.rpc.calls import Call
from arcdock.v1 import gitsync_pb2 as pb


@dataclass
class LedgerRpc:
    _ledger: Ledger

    async def ExtendLedger(self, call: Call, request: pb.Ledger) -> pb.Ledger:
        return pb.Ledger(lines=await self._ledger.extend(call.caller, set(request.lines)))
