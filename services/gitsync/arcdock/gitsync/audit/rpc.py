"""The methods that compare the store with the repositories."""

from dataclasses import dataclass

from arcdock.gitsync.audit.use_cases.audit import Auditor
from arcdock.gitsync.audit.use_cases.orphans import Orphans
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import fields_of, to_message
from arcdock.v1 import gitsync_pb2 as pb


@dataclass
class AuditRpc:
    _auditor: Auditor
    _orphans: Orphans

    async def AuditArcs(self, call: Call, request: pb.AuditArcsRequest) -> pb.AuditArcsResponse:
        page = await self._auditor.audit(call.caller, **fields_of(request))
        return to_message(pb.AuditArcsResponse, page)

    async def ListOrphans(
        self, call: Call, request: pb.ListOrphansRequest
    ) -> pb.ListOrphansResponse:
        page = await self._orphans.page(call.caller, request.page_token)
        return to_message(pb.ListOrphansResponse, page)

    async def ListRepositories(
        self, call: Call, request: pb.ListRepositoriesRequest
    ) -> pb.ListRepositoriesResponse:
        listed, token = await self._orphans.listed(call.caller, request.page_token)
        fields = {"repositories": listed, "next_page_token": token}
        return to_message(pb.ListRepositoriesResponse, fields)
