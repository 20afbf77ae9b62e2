"""The ingest service, over gRPC."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime

import grpc
from msgspec.structs import replace

from arcdock.harvest.model.harvest import Harvest
from arcdock.harvest.ports import ArcCounts, Receipt, Tally
from arcdock.kernel.compression import PACK_FROM, pack
from arcdock.kernel.submission import Outcome, Submission, SubmissionResult
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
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
        reported: Sequence[str],
        *,
        brief: bool,
    ) -> tuple[list[Receipt], list[str]]:
        packed = any(len(submission.crate) >= PACK_FROM for submission in submissions)
        fields = {
            "rdi": harvest.rdi,
            "harvest_id": harvest.harvest_id,
            "client_id": harvest.client_id,
            "retrying": harvest.retrying,
            "reported": reported,
            "brief": brief,
            "submissions": await asyncio.to_thread(_packed, submissions) if packed else submissions,
            "packed": packed,
        }
        request = to_message(pb.SubmitHarvestedRequest, fields)
        reply = await _call(self._internal.SubmitHarvested, request)
        receipts = [
            Receipt(from_message(receipt.result, SubmissionResult), receipt.upload)
            for receipt in reply.receipts
        ]
        return receipts, list(reply.other_harvests)

    async def tally(self, harvest_id: str) -> Tally:
        request = pb.TallyHarvestRequest(harvest_id=harvest_id)
        return from_message(await _call(self._internal.TallyHarvest, request), Tally)

    async def harvested(
        self, harvest_id: str, outcome: Outcome, *, after: str = "", skip: int = 0, limit: int
    ) -> list[str]:
        request = pb.ListHarvestedRequest(
            harvest_id=harvest_id, outcome=outcome, after=after, skip=skip, limit=limit
        )
        return list((await _call(self._internal.ListHarvested, request)).identifiers)

    async def unseen(self, harvest: Harvest, *, active: bool, after: str, limit: int) -> list[str]:
        window = {"status": "ACTIVE" if active else "MISSING", "after": after, "limit": limit}
        request = to_message(pb.ListUnseenRequest, _since_start(harvest) | window)
        return list((await _call(self._internal.ListUnseen, request)).identifiers)

    async def counts(self, rdi: str = "") -> list[ArcCounts]:
        reply = await _call(self._public.CountArcs, pb.CountArcsRequest(rdi=rdi))
        return [from_message(counts, ArcCounts) for counts in reply.rdis]

    async def mark_missing(self, harvest: Harvest, identifiers: Sequence[str]) -> None:
        fields = _since_start(harvest) | {"identifiers": identifiers}
        await _call(self._internal.MarkMissing, to_message(pb.MarkMissingRequest, fields))

    async def retire_missing(self, before: datetime) -> int:
        request = to_message(pb.RetireMissingRequest, {"before": before})
        return (await _call(self._internal.RetireMissing, request)).count


def _since_start(harvest: Harvest) -> dict[str, object]:
    return {"rdi": harvest.rdi, "harvest_id": harvest.harvest_id, "since": harvest.started_at}
