"""The gRPC method and the HTTP route of reverts."""

from arcdock.harvest.history.use_cases.reverting import Reverting
from arcdock.rpc.bodies import Incoming, Pieces
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import fields_of, to_message
from arcdock.v1 import history_pb2 as pb


class RevertRpc:
    DESCRIPTORS = tuple(
        pb.DESCRIPTOR.services_by_name[name] for name in ("RevertService", "RevertHttpService")
    )

    def __init__(self, reverting: Reverting) -> None:
        self._reverting = reverting

    async def RevertHarvest(self, call: Call, request: pb.RevertHarvestRequest) -> pb.RevertResult:
        result = await self._reverting.revert(call.caller, **fields_of(request))
        return to_message(pb.RevertResult, result)

    async def PostHarvestRevert(self, call: Call, pieces: Pieces) -> pb.RevertResult:
        incoming = await Incoming.of(call, pieces)
        reason = await incoming.reason()
        request = pb.RevertHarvestRequest(harvest_id=incoming.harvest_id, reason=reason)
        return await self.RevertHarvest(call, request)
