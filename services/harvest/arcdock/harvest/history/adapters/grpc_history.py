"""The ARCs' history at the ingest service, over gRPC."""

from collections.abc import Sequence

import grpc

from arcdock.contracts.history import OwedErasure, RevertOutcome
from arcdock.contracts.purging import Progress
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, message_of, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import history_pb2 as pb
from arcdock.v1 import history_pb2_grpc


class GrpcHistory:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._ingest = history_pb2_grpc.HistoryInternalServiceStub(channel)

    async def revert(self, harvest: Harvest, identifiers: Sequence[str]) -> list[RevertOutcome]:
        with calling("ingest"):
            reply = await self._ingest.RevertArcs(_arcs(harvest, identifiers), timeout=CALL_TIMEOUT)
        return list(map(RevertOutcome, reply.outcomes))

    async def unmark(self, harvest: Harvest, identifiers: Sequence[str]) -> int:
        with calling("ingest"):
            reply = await self._ingest.UnmarkArcs(_arcs(harvest, identifiers), timeout=CALL_TIMEOUT)
        return reply.count

    async def owed(self, replica: str, *, exact: bool = False) -> list[OwedErasure]:
        request = pb.ListOwedErasuresRequest(replica=replica, exact=exact)
        with calling("ingest"):
            reply = await self._ingest.ListOwedErasures(request, timeout=CALL_TIMEOUT)
        return [from_message(erasure, OwedErasure) for erasure in reply.erasures]

    async def note(self, progress: Progress) -> None:
        request = to_message(pb.ErasureProgress, progress)
        with calling("ingest"):
            await self._ingest.NoteErasures(request, timeout=CALL_TIMEOUT)


def _arcs(harvest: Harvest, identifiers: Sequence[str]) -> pb.RevertArcsRequest:
    by = harvest.reversal and harvest.reversal.operator
    return message_of(pb.RevertArcsRequest, harvest, by=by, identifiers=identifiers)
