"""The gRPC methods by which harvest learns of failed syncs, and an audit of stray repositories."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC

from arcdock.ingest.syncs.use_cases.faults import Faults
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import attention_pb2 as pb
from arcdock.v1 import gitsync_pb2


class AttentionInternalRpc:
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


@dataclass
class OrphansInternalRpc:
    _orphans_among: Callable[[Sequence[tuple[str, str]]], Awaitable[list[int]]]

    async def FilterOrphans(
        self, call: Call, request: gitsync_pb2.Repositories
    ) -> gitsync_pb2.Repositories:
        found = request.repositories
        places = await self._orphans_among([(one.name, one.project_id) for one in found])
        return gitsync_pb2.Repositories(repositories=[found[place] for place in places])
