"""The methods on syncs: asking for them, doing them, and telling what went wrong."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC

from arcdock.contracts.syncs import SyncReport, SyncRetry
from arcdock.ingest.arcs import views
from arcdock.ingest.arcs.use_cases.reading import ArcQuery
from arcdock.ingest.syncs.use_cases.faults import Faults
from arcdock.ingest.syncs.use_cases.syncs import Syncs
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import from_message, to_message
from arcdock.v1 import arc_pb2, attention_pb2, gitsync_pb2
from arcdock.v1 import ingest_pb2 as pb


@dataclass
class SyncsRpc:
    _syncs: Syncs

    async def ResyncArc(self, call: Call, request: pb.ResyncArcRequest) -> arc_pb2.Arc:
        arc = await self._syncs.resync(call.caller, request.arc_id, repair=request.repair)
        return views.record(self._syncs.explained(arc))

    async def ResyncArcs(self, call: Call, request: pb.ResyncArcsRequest) -> pb.ResyncArcsResponse:
        count, token = await self._syncs.resync_page(call.caller, from_message(request, ArcQuery))
        return pb.ResyncArcsResponse(scheduled=count, next_page_token=token)

    async def ReadSyncJobs(
        self, call: Call, request: pb.ReadSyncJobsRequest
    ) -> AsyncIterator[pb.SyncJob]:
        for arc, crate in await self._syncs.jobs(call.caller, request.arc_ids):
            yield views.sync_job(arc, crate)

    async def RecordSyncs(self, call: Call, request: pb.RecordSyncsRequest) -> pb.Marked:
        await self._syncs.postpone(
            call.caller, [from_message(one, SyncRetry) for one in request.retries]
        )
        reports = [from_message(report, SyncReport) for report in request.reports]
        return pb.Marked(count=await self._syncs.record(call.caller, reports))


class FaultsRpc:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults

    async def ListSyncFaults(
        self, call: Call, request: attention_pb2.ListSyncFaultsRequest
    ) -> attention_pb2.ListSyncFaultsResponse:
        found = await self._faults.of_syncs(call.caller, request.stalled_before.ToDatetime(UTC))
        return to_message(attention_pb2.ListSyncFaultsResponse, {"rdis": found})

    async def CountLosses(
        self, call: Call, request: attention_pb2.CountLossesRequest
    ) -> attention_pb2.CountLossesResponse:
        losses = await self._faults.losses(call.caller)
        return to_message(attention_pb2.CountLossesResponse, {"losses": losses})

    async def FilterRejected(
        self, call: Call, request: attention_pb2.FilterRejectedRequest
    ) -> attention_pb2.FilterRejectedResponse:
        rejected_at = dict(zip(request.identifiers, request.rejected_at, strict=False))
        left = await self._faults.still_rejected(call.caller, request.rdi, rejected_at)
        return attention_pb2.FilterRejectedResponse(identifiers=left)


@dataclass
class OrphansRpc:
    _orphans_among: Callable[[Sequence[tuple[str, str]]], Awaitable[list[int]]]

    async def FilterOrphans(
        self, call: Call, request: gitsync_pb2.Repositories
    ) -> gitsync_pb2.Repositories:
        found = request.repositories
        places = await self._orphans_among([(one.name, one.project_id) for one in found])
        return gitsync_pb2.Repositories(repositories=[found[place] for place in places])
