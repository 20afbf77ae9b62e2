"""The ARCs' history at the ingest service, over gRPC."""

from collections.abc import Sequence
from typing import Any

import grpc

from arcdock.contracts.history import OwedErasure
from arcdock.contracts.purging import Progress
from arcdock.contracts.reverts import ArcOutcome, Revert
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import history_pb2 as pb
from arcdock.v1 import history_pb2_grpc, ingest_pb2_grpc
from arcdock.v1.ingest_pb2 import ListReturnedRequest


class GrpcHistory:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._ingest = history_pb2_grpc.HistoryInternalServiceStub(channel)
        self._harvested = ingest_pb2_grpc.IngestInternalServiceStub(channel)

    async def revert_contents(self, revert: Revert, identifiers: Sequence[str]) -> list[ArcOutcome]:
        return await _outcomes(self._ingest.RevertContents, revert, identifiers)

    async def revert_statuses(self, revert: Revert, identifiers: Sequence[str]) -> list[ArcOutcome]:
        return await _outcomes(self._ingest.RevertStatuses, revert, identifiers)

    async def returned(self, harvest: Harvest) -> list[str]:
        found: list[str] = []
        while True:
            request = ListReturnedRequest(harvest_id=harvest.harvest_id, after="".join(found[-1:]))
            with calling("ingest"):
                page = await self._harvested.ListReturned(request, timeout=CALL_TIMEOUT)
            if not page.identifiers:
                return found
            found += page.identifiers

    async def owed(self, replica: str, *, exact: bool = False) -> list[OwedErasure]:
        request = pb.ListOwedErasuresRequest(replica=replica, exact=exact)
        with calling("ingest"):
            reply = await self._ingest.ListOwedErasures(request, timeout=CALL_TIMEOUT)
        return [from_message(erasure, OwedErasure) for erasure in reply.erasures]

    async def note(self, progress: Progress) -> None:
        request = to_message(pb.ErasureProgress, progress)
        with calling("ingest"):
            await self._ingest.NoteErasures(request, timeout=CALL_TIMEOUT)


async def _outcomes(method: Any, revert: Revert, identifiers: Sequence[str]) -> list[ArcOutcome]:
    request = to_message(pb.RevertArcsRequest, {"revert": revert, "identifiers": identifiers})
    with calling("ingest"):
        reply = await method(request, timeout=CALL_TIMEOUT)
    return [from_message(outcome, ArcOutcome) for outcome in reply.outcomes]
