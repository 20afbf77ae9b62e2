"""The ingest service, over gRPC."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime

import grpc
from msgspec.structs import replace

from arcdock.contracts.counts import ArcCounts, HarvestedQuery, Tally, UnseenQuery
from arcdock.contracts.submission import Receipt, Submission
from arcdock.harvest.harvests.model.harvest import Harvest
from arcdock.kernel.compression import PACK_FROM, pack
from arcdock.kernel.errors import NotFoundError
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, message_of, to_message
from arcdock.rpc.statuses import calling
from arcdock.telemetry.traces import trace_headers
from arcdock.v1 import ingest_pb2 as pb
from arcdock.v1 import ingest_pb2_grpc


def _packed(submissions: Sequence[Submission]) -> list[Submission]:
    return [replace(one, crate=pack(one.crate)) for one in submissions]


async def _call[R](method: Callable[..., Awaitable[R]], request: object) -> R:
    with calling("ingest"):
        return await method(request, timeout=CALL_TIMEOUT, metadata=tuple(trace_headers().items()))


class GrpcArcs:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._public = ingest_pb2_grpc.IngestServiceStub(channel)
        self._internal = ingest_pb2_grpc.IngestInternalServiceStub(channel)

    async def submit(
        self,
        harvest: Harvest,
        submissions: Sequence[Submission],
        received: Sequence[datetime],
        reported: Sequence[str],
        *,
        brief: bool,
    ) -> tuple[list[Receipt], list[str]]:
        packed = any(len(submission.crate) >= PACK_FROM for submission in submissions)
        if packed:
            submissions = await asyncio.to_thread(_packed, submissions)
        request = message_of(
            pb.SubmitHarvestedRequest,
            harvest,
            submissions=submissions,
            received=[time.timestamp() for time in received],
            reported=reported,
            brief=brief,
            packed=packed,
        )
        reply = await _call(self._internal.SubmitHarvested, request)
        receipts = [
            replace(from_message(receipt.result, Receipt), upload=receipt.upload)
            for receipt in reply.receipts
        ]
        return receipts, list(reply.other_harvests)

    async def tally(self, harvest_id: str) -> Tally:
        request = pb.TallyHarvestRequest(harvest_id=harvest_id)
        return from_message(await _call(self._internal.TallyHarvest, request), Tally)

    async def harvested(self, query: HarvestedQuery) -> list[str]:
        request = to_message(pb.ListHarvestedRequest, query)
        return list((await _call(self._internal.ListHarvested, request)).identifiers)

    async def unseen(self, query: UnseenQuery) -> list[str]:
        request = to_message(pb.ListUnseenRequest, query)
        return list((await _call(self._internal.ListUnseen, request)).identifiers)

    async def counts(self) -> list[ArcCounts]:
        reply = await _call(self._public.CountArcs, pb.CountArcsRequest())
        return [from_message(counts, ArcCounts) for counts in reply.rdis]

    async def active_at(self, rdi: str, time: datetime) -> int:
        request = to_message(pb.CountActiveRequest, {"rdi": rdi, "time": time})
        return (await _call(self._internal.CountActive, request)).count

    async def identifier(self, rdi: str, arc_id: str) -> str | None:
        try:
            arc = await _call(self._public.GetArc, pb.GetArcRequest(arc_id=arc_id))
        except NotFoundError:
            return None
        return arc.identifier if arc.rdi == rdi else None

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> int:
        since = harvest.started_at
        request = message_of(pb.MarkMissingRequest, harvest, since=since, identifiers=identifiers)
        return (await _call(self._internal.MarkMissing, request)).count

    async def retire_missing(self, before: datetime) -> int:
        request = to_message(pb.RetireMissingRequest, {"before": before})
        return (await _call(self._internal.RetireMissing, request)).count
