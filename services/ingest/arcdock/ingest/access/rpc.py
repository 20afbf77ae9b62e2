"""The gRPC methods and HTTP routes of access."""

from dataclasses import dataclass

from arcdock.contracts.actions import Action
from arcdock.ingest.access.use_cases import Revoking, StoredActionLog
from arcdock.rpc.bodies import Incoming, Pieces, ReasonBody
from arcdock.rpc.calls import Call
from arcdock.rpc.identity import client_certificate
from arcdock.rpc.messages import fields_of, from_message, message_of, to_message
from arcdock.v1 import access_pb2 as pb


class RevocationBody(ReasonBody):
    certificate: str


@dataclass
class AccessRpc:
    DESCRIPTORS = tuple(pb.DESCRIPTOR.services_by_name.values())

    _log: StoredActionLog
    _revoking: Revoking

    async def GetRights(self, call: Call, request: pb.GetRightsRequest) -> pb.Rights:
        caller = call.caller
        return pb.Rights(
            client_id=caller.client_id,
            operator=caller.is_operator,
            rdis=sorted(caller.rdis),
            read_only_rdis=sorted(caller.read_only_rdis),
        )

    async def RevokeCertificate(
        self, call: Call, request: pb.RevokeCertificateRequest
    ) -> pb.Revocation:
        call.caller.require_operator()
        certificate = client_certificate(request.certificate.encode())
        await self._revoking.revoke(call.caller, certificate, request.reason)
        return message_of(pb.Revocation, certificate)

    async def PostRevocation(self, call: Call, pieces: Pieces) -> pb.Revocation:
        call.caller.require_operator()
        body = await (await Incoming.of(call, pieces)).command(RevocationBody)
        return await self.RevokeCertificate(call, pb.RevokeCertificateRequest(**body.model_dump()))

    async def ListActions(
        self, call: Call, request: pb.ListActionsRequest
    ) -> pb.ListActionsResponse:
        actions, token = await self._log.page(call.caller, **fields_of(request))
        return to_message(pb.ListActionsResponse, {"actions": actions, "next_page_token": token})

    async def ListRevoked(
        self, call: Call, request: pb.ListRevokedRequest
    ) -> pb.ListRevokedResponse:
        call.caller.require_operator()
        return pb.ListRevokedResponse(fingerprints=await self._revoking.fingerprints())

    async def BeginAction(
        self, call: Call, request: pb.BeginActionRequest
    ) -> pb.BeginActionResponse:
        call.caller.require_operator()
        asked = from_message(request.action, Action)
        action = await self._log.begin(asked, in_effect=request.in_effect)
        return to_message(pb.BeginActionResponse, {"action": action})

    async def EndAction(self, call: Call, request: pb.Action) -> pb.EndActionResponse:
        call.caller.require_operator()
        await self._log.end(from_message(request, Action))
        return pb.EndActionResponse()
