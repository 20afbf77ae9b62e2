"""The methods on revisions, the change feed, reverts and erasures."""

from dataclasses import dataclass

from arcdock.contracts.purging import Progress
from arcdock.contracts.reverts import Revert
from arcdock.ingest.arcs import views
from arcdock.ingest.arcs.use_cases.completing import Completing
from arcdock.ingest.history.use_cases.changes import ChangeFeed
from arcdock.ingest.history.use_cases.erasure import Erasing
from arcdock.ingest.history.use_cases.reverting import ArcReverting
from arcdock.ingest.history.use_cases.revisions import DiffQuery, Revisions
from arcdock.rpc.calls import Call, RawRequests, takes_raw_requests
from arcdock.rpc.messages import fields_of, from_message, to_message
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import arc_pb2, ingest_pb2
from arcdock.v1 import history_pb2 as pb


@dataclass
class HistoryRpc:
    _feed: ChangeFeed
    _revisions: Revisions
    _erasing: Erasing
    _uploads: Uploads

    async def ListRevisions(
        self, call: Call, request: ingest_pb2.GetArcRequest
    ) -> pb.ListRevisionsResponse:
        found = await self._revisions.newest_first(call.caller, request.arc_id)
        return pb.ListRevisionsResponse(revisions=map(views.revision, found))

    async def GetCrate(self, call: Call, request: ingest_pb2.GetArcRequest) -> ingest_pb2.Crate:
        return ingest_pb2.Crate(crate=await self._revisions.crate(call.caller, request.arc_id))

    async def GetRevision(
        self, call: Call, request: ingest_pb2.GetRevisionRequest
    ) -> ingest_pb2.Crate:
        crate = await self._revisions.crate(call.caller, **fields_of(request))
        return ingest_pb2.Crate(crate=crate)

    async def DiffRevisions(self, call: Call, request: pb.DiffRevisionsRequest) -> pb.Diff:
        query = from_message(request, DiffQuery)
        return to_message(pb.Diff, await self._revisions.diff(call.caller, query))

    @takes_raw_requests
    async def DiffCrate(self, call: Call, requests: RawRequests) -> pb.Diff:
        async with self._uploads.request(call, requests, pb.DiffCrateRequest) as request:
            found = await self._revisions.diff_with(call.caller, request.arc_id, request.crate)
        return to_message(pb.Diff, found)

    async def ListChanges(
        self, call: Call, request: pb.ListChangesRequest
    ) -> pb.ListChangesResponse:
        arcs, cursor = await self._feed.page(call.caller, **fields_of(request))
        return pb.ListChangesResponse(changes=map(views.state, arcs), cursor=cursor)

    async def EraseArc(self, call: Call, request: pb.EraseArcRequest) -> arc_pb2.Arc:
        return views.record(await self._erasing.erase(call.caller, **fields_of(request)))

    async def AllowArc(self, call: Call, request: pb.AllowArcRequest) -> arc_pb2.Arc:
        return views.record(await self._erasing.allow(call.caller, **fields_of(request)))


@dataclass
class HistoryInternalRpc:
    _reverting: ArcReverting
    _completing: Completing

    async def RevertContents(self, call: Call, request: pb.RevertArcsRequest) -> pb.ArcOutcomes:
        revert = from_message(request.revert, Revert)
        outcomes = await self._reverting.contents(call.caller, revert, request.identifiers)
        return to_message(pb.ArcOutcomes, {"outcomes": outcomes})

    async def RevertStatuses(self, call: Call, request: pb.RevertArcsRequest) -> pb.ArcOutcomes:
        revert = from_message(request.revert, Revert)
        outcomes = await self._reverting.statuses(call.caller, revert, request.identifiers)
        return to_message(pb.ArcOutcomes, {"outcomes": outcomes})

    async def ListOwedErasures(
        self, call: Call, request: pb.ListOwedErasuresRequest
    ) -> pb.OwedErasures:
        erasures = await self._completing.owed(request.replica, exact=request.exact)
        return to_message(pb.OwedErasures, {"erasures": erasures})

    async def NoteErasures(self, call: Call, request: pb.ErasureProgress) -> ingest_pb2.Marked:
        await self._completing.note(from_message(request, Progress))
        return ingest_pb2.Marked(count=len(request.erasures))
