"""The methods on the status, and on what needs attention."""

from arcdock.contracts.causes import CAUSES, explained
from arcdock.contracts.sync_faults import CAUSES_TRACKED, SyncFaults
from arcdock.harvest.attention.use_cases.listing import Listing, Overview
from arcdock.harvest.harvests import views
from arcdock.harvest.harvests.model.harvest import Rejection
from arcdock.harvest.harvests.use_cases.reading import RdiStatus
from arcdock.kernel.caller import Caller
from arcdock.kernel.rdis import KnownRdis, Rdi
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import message_of, to_message
from arcdock.v1 import arc_pb2, harvest_pb2
from arcdock.v1 import attention_pb2 as pb


class AttentionRpc:
    def __init__(self, listing: Listing, rdis: KnownRdis) -> None:
        self._rdis = rdis
        self._listing = listing

    async def GetStatus(
        self, call: Call, request: harvest_pb2.GetStatusRequest
    ) -> harvest_pb2.Status:
        return _status(call.caller, await self._listing.overview(call.caller), self._rdis)

    async def DismissItem(
        self, call: Call, request: pb.DismissItemRequest
    ) -> harvest_pb2.AttentionItem:
        item = await self._listing.dismiss(call.caller, request.id, request.reason)
        return message_of(harvest_pb2.AttentionItem, item)

    async def ListRejections(
        self, call: Call, request: pb.ListRejectionsRequest
    ) -> pb.ListRejectionsResponse:
        found = await self._listing.rejections(call.caller, request.rdi)
        shown = map(_rejected_crate, found[:CAUSES_TRACKED])
        return pb.ListRejectionsResponse(rejections=shown, has_more=len(found) > CAUSES_TRACKED)

    async def ListCauses(self, call: Call, request: pb.ListCausesRequest) -> pb.ListCausesResponse:
        causes = [message_of(pb.Cause, cause, name=name) for name, cause in CAUSES.items()]
        return pb.ListCausesResponse(causes=causes)


def _status(caller: Caller, overview: Overview, rdis: KnownRdis) -> harvest_pb2.Status:
    return harvest_pb2.Status(
        client_id=caller.client_id,
        operator=caller.is_operator,
        rdis=[
            _rdi(rdis.get(each.arcs.rdi), each, overview.sync_faults.get(each.arcs.rdi))
            for each in overview.rdis
        ],
        attention=[message_of(harvest_pb2.AttentionItem, item) for item in overview.items],
    )


def _rdi(rdi: Rdi, status: RdiStatus, faults: SyncFaults | None) -> harvest_pb2.RdiStatus:
    failures = faults.by_harvest if faults else ()
    return harvest_pb2.RdiStatus(
        rdi=rdi.name,
        title=rdi.title,
        description=rdi.description,
        url=rdi.url,
        public=rdi.is_published,
        retired=rdi.retired,
        arcs=to_message(arc_pb2.ArcCounts, status.arcs),
        last_harvest=views.harvest(*status.last_harvest) if status.last_harvest else None,
        held_harvest=views.harvest(*status.held_harvest) if status.held_harvest else None,
        failed_syncs=[to_message(harvest_pb2.HarvestFailures, each) for each in failures],
    )


def _rejected_crate(rejection: Rejection) -> pb.RejectedCrate:
    cause, message = explained(rejection.cause, rejection.message)
    message = message.removeprefix(f"{rejection.location}: ")
    return message_of(
        pb.RejectedCrate, rejection, timestamp=rejection.at, message=message, **cause._asdict()
    )
