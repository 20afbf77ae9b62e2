"""The method that reverts a harvest."""

from arcdock.harvest.history.use_cases.reverting import HarvestReverting
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import fields_of, to_message
from arcdock.v1 import history_pb2 as pb


class RevertRpc:
    def __init__(self, reverting: HarvestReverting) -> None:
        self._reverting = reverting

    async def RevertHarvest(self, call: Call, request: pb.RevertHarvestRequest) -> pb.RevertResult:
        result = await self._reverting.revert(call.caller, **fields_of(request))
        return to_message(pb.RevertResult, result)
