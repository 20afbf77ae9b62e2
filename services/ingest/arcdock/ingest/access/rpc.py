"""The methods on rights, revocations and the record of actions."""

from dataclasses import dataclass

from arcdock.contracts.actions import Action
from arcdock.ingest.access.use_cases import Revoking, StoredActionLog
from arcdock.rpc.calls import Call
from arcdock.rpc.identity import client_certificate
from arcdock.rpc.messages import fields_of, from_message, message_of, to_message
from arcdock.v1 import access_pb2 as pb


@dataclass
class AccessRpc:
    _log: StoredActionLog
    _revoking: Revoking

    async def GetRights(self, call: Call, request: pb.GetRightsRequest) -> pb.Rights:
        caller = call.caller
        return pb.Rights(
            client_id=caller.client_id,
            operator=caller.is_operator,
            rdis=sorted(caller.rdis),
            read_only_rdis=sorted(caller.read_only_rdis),
            signed_in=caller.signed_in,
        )

    async def RevokeCertificate(
        self, call: Call, request: pb.RevokeCertificateRequest
    ) -> pb.Revocation:
        certificate = client_certificate(request.certificate.encode())
        await self._revoking.revoke(call.caller, certificate, request.reason)
        return message_of(pb.Revocation, certificate)

    async def ListActions(
        self, call: Call, request: pb.ListActionsRequest
    ) -> pb.ListActionsResponse:
        actions, token = await self._log.page(call.caller, **fields_of(request))
        return to_message(pb.ListActionsResponse, {"actions": actions, "next_page_token": token})

    async def ListRevoked(
        self, call: Call, request: pb.ListRevokedRequest
    ) -> pb.ListRevokedResponse:
        return pb.ListRevokedResponse(fingerprints=await self._revoking.fingerprints())

    async def BeginAction(
        self, call: Call, request: pb.BeginActionRequest
    ) -> pb.BeginActionResponse:
        asked = from_message(request.action, Action)
        action = await self._log.begin(asked, in_effect=request.in_effect)
        return to_message(pb.BeginActionResponse, {"action": action})

    async def EndAction(self, call: Call, request: pb.Action) -> pb.EndActionResponse:
        await self._log.end(from_message(request, Action))
        return pb.EndActionResponse()
