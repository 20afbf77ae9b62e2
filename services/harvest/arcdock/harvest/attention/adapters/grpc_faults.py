"""What the ingest service knows of faults, over gRPC."""

from collections.abc import Mapping
from datetime import datetime

import grpc

from arcdock.contracts.sync_faults import LastingLoss, SyncFaults
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import attention_pb2 as pb
from arcdock.v1 import attention_pb2_grpc


class GrpcFaults:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._stub = attention_pb2_grpc.AttentionInternalServiceStub(channel)

    async def of_syncs(self, stalled_before: datetime) -> list[SyncFaults]:
        request = to_message(pb.ListSyncFaultsRequest, {"stalled_before": stalled_before})
        with calling("ingest"):
            reply = await self._stub.ListSyncFaults(request, timeout=CALL_TIMEOUT)
        return [from_message(faults, SyncFaults) for faults in reply.rdis]

    async def losses(self) -> list[LastingLoss]:
        request = pb.CountLossesRequest()
        with calling("ingest"):
            reply = await self._stub.CountLosses(request, timeout=CALL_TIMEOUT)
        return [from_message(loss, LastingLoss) for loss in reply.losses]

    async def still_rejected(self, rdi: str, rejected_at: Mapping[str, datetime]) -> set[str]:
        times = [time.timestamp() for time in rejected_at.values()]
        request = pb.FilterRejectedRequest(
            rdi=rdi, identifiers=list(rejected_at), rejected_at=times
        )
        with calling("ingest"):
            return set((await self._stub.FilterRejected(request, timeout=CALL_TIMEOUT)).identifiers)
