"""The methods that go with the list of what needs attention."""

from arcdock.contracts.causes import CAUSES
from arcdock.harvest.attention.use_cases.listing import Listing
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import message_of
from arcdock.v1 import attention_pb2 as pb
from arcdock.v1.harvest_pb2 import AttentionItem


class AttentionRpc:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing

    async def DismissItem(self, call: Call, request: pb.DismissItemRequest) -> AttentionItem:
        item = await self._listing.dismiss(call.caller, request.id, request.reason)
        return message_of(AttentionItem, item)

    async def ListCauses(self, call: Call, request: pb.ListCausesRequest) -> pb.ListCausesResponse:
        causes = [message_of(pb.Cause, cause, name=name) for name, cause in CAUSES.items()]
        return pb.ListCausesResponse(causes=causes)
