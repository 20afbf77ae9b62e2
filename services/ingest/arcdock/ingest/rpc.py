"""The typed gRPC methods of ingest."""

import logging
from collections.abc import AsyncIterator
from datetime import UTC

import msgspec
from msgspec.structs import replace

from arcdock.ingest import views
from arcdock.ingest.model.arc import ArcStatus, Event
from arcdock.ingest.model.syncing import SyncReport
from arcdock.ingest.model.uploading import Accepted, HarvestContext
from arcdock.ingest.use_cases.census import Census
from arcdock.ingest.use_cases.ingestion import Ingestion, Past, Refused
from arcdock.ingest.use_cases.reading import ArcQuery, Reading
from arcdock.ingest.use_cases.syncs import Syncs
from arcdock.kernel.admission import Quota
from arcdock.kernel.caller import Caller
from arcdock.kernel.compression import unpack
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.parameters import one_of
from arcdock.kernel.submission import Outcome, Submission, SubmissionResult
from arcdock.rpc.calls import Call
from arcdock.rpc.imports import import_each
from arcdock.rpc.messages import from_message, to_message
from arcdock.telemetry import metrics
from arcdock.v1 import arc_pb2
from arcdock.v1 import ingest_pb2 as pb

log = logging.getLogger(__name__)


class _Imported(msgspec.Struct):
    rdi: str
    crate: bytes
    metadata: Past
    events: list[Event]


class IngestRpc:
    def __init__(
        self, ingestion: Ingestion, reading: Reading, syncs: Syncs, requests: Quota
    ) -> None:
        self._ingestion = ingestion
        self._reading = reading
        self._syncs = syncs
        self._requests = requests

    async def UploadArc(self, call: Call, request: pb.UploadArcRequest) -> arc_pb2.UploadResult:
        with self._requests.hold(call.caller.client_id):
            return await self.upload(call.caller, request.rdi, request.crate, request.validate_only)

    async def upload(
        self, caller: Caller, rdi: str, crate: bytes, validate_only: bool = False
    ) -> arc_pb2.UploadResult:
        accepted = await self._ingestion.upload(caller, rdi, crate, validate_only=validate_only)
        if not validate_only:
            _count(accepted)
        return views.upload_result(accepted, caller.client_id)

    async def GetArc(self, call: Call, request: pb.GetArcRequest) -> arc_pb2.Arc:
        return views.record(await self._reading.arc(call.caller, request.arc_id))

    async def GetCrate(self, call: Call, request: pb.GetArcRequest) -> pb.Crate:
        return pb.Crate(crate=await self._reading.crate(call.caller, request.arc_id))

    async def ListArcs(self, call: Call, request: pb.ListArcsRequest) -> pb.ListArcsResponse:
        arcs, token = await self._reading.page(call.caller, from_message(request, ArcQuery))
        records = [views.record(arc, with_events=False) for arc in arcs]
        return pb.ListArcsResponse(arcs=records, next_page_token=token)

    async def CountArcs(self, call: Call, request: pb.CountArcsRequest) -> pb.CountArcsResponse:
        counts = await self._reading.counts(call.caller, request.rdi)
        return to_message(pb.CountArcsResponse, {"rdis": counts})

    async def ResyncArc(self, call: Call, request: pb.ResyncArcRequest) -> arc_pb2.Arc:
        arc = await self._syncs.resync(call.caller, request.arc_id, repair=request.repair)
        return views.record(arc)

    async def ResyncArcs(self, call: Call, request: pb.ResyncArcsRequest) -> pb.ResyncArcsResponse:
        count, token = await self._syncs.resync_page(call.caller, from_message(request, ArcQuery))
        return pb.ResyncArcsResponse(scheduled=count, next_page_token=token)

    async def ImportArcs(self, call: Call, request: pb.ImportArcsRequest) -> pb.ImportResponse:
        async def take_over(message: pb.ImportedArc) -> bool:
            arc = from_message(message, _Imported)
            return await self._ingestion.take_over(
                call.caller, arc.rdi, arc.crate, arc.metadata, arc.events
            )

        return await import_each(call.caller, request.arcs, take_over)


class IngestInternalRpc:
    def __init__(self, ingestion: Ingestion, census: Census, syncs: Syncs) -> None:
        self._ingestion = ingestion
        self._census = census
        self._syncs = syncs

    async def SubmitHarvested(
        self, call: Call, request: pb.SubmitHarvestedRequest
    ) -> pb.SubmitHarvestedResponse:
        harvest = HarvestContext(request.harvest_id, request.retrying, frozenset(request.reported))
        submissions = [from_message(item, Submission) for item in request.submissions]
        if request.packed:
            call.caller.require_operator()
            submissions = [replace(one, crate=unpack(one.crate)) for one in submissions]
        results = await self._ingestion.submit_harvested(
            call.caller, request.rdi, harvest, submissions
        )
        marks = {id for done in results if isinstance(done, Accepted) for id in done.arc.marks}
        return pb.SubmitHarvestedResponse(
            receipts=[_receipt(result, request) for result in results],
            other_harvests=marks - {harvest.harvest_id},
        )

    async def TallyHarvest(self, call: Call, request: pb.TallyHarvestRequest) -> pb.Tally:
        return to_message(pb.Tally, await self._census.tally(call.caller, request.harvest_id))

    async def ListHarvested(self, call: Call, request: pb.ListHarvestedRequest) -> pb.Identifiers:
        identifiers = await self._census.harvested(
            call.caller,
            request.harvest_id,
            one_of(Outcome, request.outcome, "outcome"),
            request.after,
            request.skip,
            request.limit,
        )
        return pb.Identifiers(identifiers=identifiers)

    async def ListUnseen(self, call: Call, request: pb.ListUnseenRequest) -> pb.Identifiers:
        identifiers = await self._census.unseen(
            call.caller,
            request.rdi,
            request.harvest_id,
            request.since.ToDatetime(UTC),
            one_of(ArcStatus, request.status, "status"),
            request.after,
            request.limit,
        )
        return pb.Identifiers(identifiers=identifiers)

    async def MarkMissing(self, call: Call, request: pb.MarkMissingRequest) -> pb.Marked:
        since = request.since.ToDatetime(UTC)
        count = await self._census.mark_missing(
            call.caller, request.rdi, request.harvest_id, since, request.identifiers
        )
        return pb.Marked(count=count)

    async def RetireMissing(self, call: Call, request: pb.RetireMissingRequest) -> pb.Marked:
        before = request.before.ToDatetime(UTC)
        return pb.Marked(count=await self._census.retire_missing(call.caller, before))

    async def ReadSyncJobs(
        self, call: Call, request: pb.ReadSyncJobsRequest
    ) -> AsyncIterator[pb.SyncJob]:
        for arc, crate in await self._syncs.jobs(call.caller, request.arc_ids):
            yield views.sync_job(arc, crate)

    async def RecordSyncs(self, call: Call, request: pb.RecordSyncsRequest) -> pb.Marked:
        reports = [from_message(report, SyncReport) for report in request.reports]
        return pb.Marked(count=await self._syncs.record(call.caller, reports))


def _count(accepted: Accepted) -> None:
    arc = accepted.arc
    metrics.UPLOADS.labels(arc.rdi, accepted.outcome).inc()
    if log.isEnabledFor(logging.DEBUG):
        log.debug("The ARC is %s", accepted.outcome, extra={"arc_id": arc.arc_id, "rdi": arc.rdi})


def _receipt(done: Accepted | Refused, request: pb.SubmitHarvestedRequest) -> pb.Receipt:
    upload = None
    if isinstance(done, Refused):
        metrics.UPLOADS.labels(request.rdi, "rejected").inc()
        arc_id = arc_id_of(done.identifier, request.rdi) if done.identifier else None
        result = SubmissionResult(arc_id, done.identifier, error=done.refusal)
    else:
        _count(done)
        result = SubmissionResult(done.arc.arc_id, done.arc.identifier, done.outcome)
        if not request.brief:
            client_id = request.client_id if request.HasField("client_id") else None
            upload = views.upload_result(done, client_id)
    return pb.Receipt(result=to_message(arc_pb2.SubmissionResult, result), upload=upload)
