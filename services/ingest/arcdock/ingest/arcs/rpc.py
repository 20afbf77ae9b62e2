"""The methods that store and count ARCs."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from arcdock.contracts.counts import HarvestedQuery, UnseenQuery
from arcdock.contracts.submission import Receipt, Submission
from arcdock.crate.text import decode
from arcdock.ingest.arcs import views
from arcdock.ingest.arcs.model.uploading import Accepted, HarvestContext
from arcdock.ingest.arcs.use_cases.harvested import HarvestedArcs
from arcdock.ingest.arcs.use_cases.ingestion import ImportedArc, Ingestion
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.kernel.compression import unpack
from arcdock.rpc.bodies import JSON, Envelope, Incoming, envelope_of
from arcdock.rpc.calls import Call, RawRequests, takes_raw_requests
from arcdock.rpc.imports import import_each
from arcdock.rpc.messages import fields_of, from_json, from_message, to_message
from arcdock.rpc.uploads import Uploads
from arcdock.telemetry import metrics
from arcdock.v1 import arc_pb2
from arcdock.v1 import ingest_pb2 as pb

log = logging.getLogger(__name__)


class _Record(Envelope):
    metadata: Any = None
    events: Any = None


class _Records(msgspec.Struct):
    arcs: list[_Record]


@dataclass
class ArcsRpc:
    _ingestion: Ingestion
    _reading: ArcReading
    _uploads: Uploads

    @takes_raw_requests
    async def UploadArc(self, call: Call, requests: RawRequests) -> arc_pb2.UploadResult:
        async with self._uploads.request(call, requests, pb.UploadArcRequest) as request:
            return await self._upload(call, request.rdi, request.crate, request.validate_only)

    async def PostArc(
        self, call: Call, incoming: Incoming[pb.UploadArcRequest]
    ) -> arc_pb2.UploadResult:
        async with self._uploads.body(incoming, JSON) as body:
            envelope = envelope_of(body)
            rdi, crate = envelope.rdi_text, bytes(envelope.arc)
            del body, envelope  # Frees the body, of which the crate is a large copy.
            return await self._upload(call, rdi, crate)

    async def _upload(
        self, call: Call, rdi: str, crate: bytes, validate_only: bool = False
    ) -> arc_pb2.UploadResult:
        accepted = await self._ingestion.upload(
            call.caller, rdi, crate, validate_only=validate_only, received=call.received
        )
        if not validate_only:
            _count(accepted)
        return views.upload_result(accepted, call.caller.client_id)

    async def CountArcs(self, call: Call, request: pb.CountArcsRequest) -> pb.CountArcsResponse:
        counts = await self._reading.counts(call.caller, request.rdi)
        return to_message(pb.CountArcsResponse, {"rdis": counts})

    @takes_raw_requests
    async def ImportArcs(self, call: Call, requests: RawRequests) -> pb.ImportResponse:
        async with self._uploads.request(call, requests, pb.ImportArcsRequest) as request:
            return await self._import(call, request)

    async def PostArcImports(
        self, call: Call, incoming: Incoming[pb.ImportArcsRequest]
    ) -> pb.ImportResponse:
        async with self._uploads.body(incoming, JSON) as body:
            request = pb.ImportArcsRequest()
            for record in decode(body, msgspec.json.Decoder(_Records).decode).arcs:
                fields = {"rdi": record.rdi, "metadata": record.metadata, "events": record.events}
                arc = from_json(pb.ImportedArc, fields)
                arc.crate = bytes(record.arc)
                request.arcs.append(arc)
            return await self._import(call, request)

    async def _import(self, call: Call, request: pb.ImportArcsRequest) -> pb.ImportResponse:
        async def take_over(message: pb.ImportedArc) -> bool:
            return await self._ingestion.take_over(call.caller, from_message(message, ImportedArc))

        return await import_each(request.arcs, take_over)


@dataclass
class HarvestedRpc:
    """The methods that the harvest service calls."""

    _ingestion: Ingestion
    _harvested: HarvestedArcs

    async def SubmitHarvested(
        self, call: Call, request: pb.SubmitHarvestedRequest
    ) -> pb.SubmitHarvestedResponse:
        client_id = request.client_id if request.HasField("client_id") else None
        reported = frozenset(request.reported)
        harvest = HarvestContext(request.harvest_id, request.retrying, reported, client_id)
        submissions = [from_message(item, Submission) for item in request.submissions]
        if request.packed:
            submissions = [replace(one, crate=unpack(one.crate)) for one in submissions]
        received = [datetime.fromtimestamp(seconds, UTC) for seconds in request.received]
        results = await self._ingestion.submit_harvested(
            call.caller, request.rdi, harvest, submissions, received[: len(submissions)]
        )
        marks = {id for done in results if isinstance(done, Accepted) for id in done.arc.marks}
        return pb.SubmitHarvestedResponse(
            receipts=[_receipt(result, request) for result in results],
            other_harvests=marks - {harvest.harvest_id},
        )

    async def TallyHarvest(self, call: Call, request: pb.TallyHarvestRequest) -> pb.Tally:
        return to_message(pb.Tally, await self._harvested.tally(call.caller, request.harvest_id))

    async def ListHarvested(self, call: Call, request: pb.ListHarvestedRequest) -> pb.Identifiers:
        query = from_message(request, HarvestedQuery)
        return pb.Identifiers(identifiers=await self._harvested.harvested(call.caller, query))

    async def ListReturned(self, call: Call, request: pb.ListReturnedRequest) -> pb.Identifiers:
        found = await self._harvested.returned(call.caller, request.harvest_id, request.after)
        return pb.Identifiers(identifiers=found)

    async def ListUnseen(self, call: Call, request: pb.ListUnseenRequest) -> pb.Identifiers:
        query = from_message(request, UnseenQuery)
        return pb.Identifiers(identifiers=await self._harvested.unseen(call.caller, query))

    async def CountActive(self, call: Call, request: pb.CountActiveRequest) -> pb.ActiveCount:
        count = await self._harvested.active_at(call.caller, **fields_of(request))
        return pb.ActiveCount(count=count)

    async def MarkMissing(self, call: Call, request: pb.MarkMissingRequest) -> pb.Marked:
        count = await self._harvested.mark_missing(call.caller, **fields_of(request))
        return pb.Marked(count=count)

    async def RetireMissing(self, call: Call, request: pb.RetireMissingRequest) -> pb.Marked:
        count = await self._harvested.retire_missing(call.caller, **fields_of(request))
        return pb.Marked(count=count)


def _count(accepted: Accepted) -> None:
    arc = accepted.arc
    metrics.UPLOADS.labels(arc.rdi, accepted.outcome).inc()
    if log.isEnabledFor(logging.DEBUG):
        log.debug("The ARC is %s", accepted.outcome, extra={"arc_id": arc.arc_id, "rdi": arc.rdi})


def _receipt(done: Accepted | Receipt, request: pb.SubmitHarvestedRequest) -> pb.Receipt:
    if isinstance(done, Receipt):
        if done.is_rejection:
            metrics.UPLOADS.labels(request.rdi, "rejected").inc()
        return to_message(pb.Receipt, {"result": done})
    _count(done)
    client_id = request.client_id if request.HasField("client_id") else None
    upload = None if request.brief else views.upload_result(done, client_id)
    result = Receipt(done.arc.arc_id, done.arc.identifier, done.outcome)
    return pb.Receipt(result=to_message(arc_pb2.SubmissionResult, result), upload=upload)


@dataclass
class IndexRpc:
    _percent: Callable[[], Awaitable[int | None]]

    async def GetIndexProgress(
        self, call: Call, request: pb.GetIndexProgressRequest
    ) -> pb.IndexProgress:
        return pb.IndexProgress(percent=await self._percent())
