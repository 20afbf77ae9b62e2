"""The gRPC methods by which the harvest service learns what needs attention."""

from datetime import UTC

from arcdock.ingest.attention.use_cases import Faults
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import attention_pb2 as pb


class AttentionInternalRpc:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["AttentionInternalService"]

    def __init__(self, faults: Faults) -> None:
        self._faults = faults

    async def ListSyncFaults(
        self, call: Call, request: pb.ListSyncFaultsRequest
    ) -> pb.ListSyncFaultsResponse:
        found = await self._faults.of_syncs(call.caller, request.stalled_before.ToDatetime(UTC))
        return to_message(pb.ListSyncFaultsResponse, {"rdis": found})

    async def CountLosses(
        self, call: Call, request: pb.CountLossesRequest
    ) -> pb.CountLossesResponse:
        losses = await self._faults.losses(call.caller, request.above)
        return to_message(pb.CountLossesResponse, {"losses": losses})

    async def FilterRejected(
        self, call: Call, request: pb.FilterRejectedRequest
    ) -> pb.FilterRejectedResponse:
        rejected_at = dict(zip(request.identifiers, request.rejected_at, strict=False))
        left = await self._faults.still_rejected(call.caller, request.rdi, rejected_at)
        return pb.FilterRejectedResponse(identifiers=left)
