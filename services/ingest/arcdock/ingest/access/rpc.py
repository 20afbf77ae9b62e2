"""The methods on rights, certificates and the record of actions."""

from dataclasses import dataclass

from arcdock.contracts.actions import Action
from arcdock.contracts.certificates import Use
from arcdock.ingest.access.use_cases import Certificates, Revoking, StoredActionLog
from arcdock.kernel.errors import InvalidError
from arcdock.rpc.calls import Call
from arcdock.rpc.identity import client_certificate
from arcdock.rpc.messages import fields_of, from_message, message_of, picked, to_message
from arcdock.v1 import access_pb2 as pb


@dataclass
class AccessRpc:
    _log: StoredActionLog
    _revoking: Revoking
    _certificates: Certificates

    async def GetRights(self, call: Call, request: pb.GetRightsRequest) -> pb.Rights:
        caller = call.caller
        return pb.Rights(
            client_id=caller.client_id,
            operator=caller.is_operator,
            rdis=sorted(caller.rdis),
            read_only_rdis=sorted(caller.read_only_rdis),
            signed_in=caller.signed_in,
        )

    async def ListCertificates(
        self, call: Call, request: pb.ListCertificatesRequest
    ) -> pb.ListCertificatesResponse:
        listed = [
            picked(pb.Certificate, use.certificate, last_used=use.last, state=state)
            for use, state in await self._certificates.listed(call.caller)
        ]
        return to_message(pb.ListCertificatesResponse, {"certificates": listed})

    async def ListExpiringCertificates(
        self, call: Call, request: pb.ListCertificatesRequest
    ) -> pb.CertificateUses:
        uses = await self._certificates.expiring(call.caller)
        return to_message(pb.CertificateUses, {"uses": uses})

    async def NoteCertificateUses(
        self, call: Call, request: pb.CertificateUses
    ) -> pb.NoteCertificateUsesResponse:
        await self._certificates.note([from_message(use, Use) for use in request.uses])
        return pb.NoteCertificateUsesResponse()

    async def RevokeCertificate(
        self, call: Call, request: pb.RevokeCertificateRequest
    ) -> pb.Revocation:
        if bool(request.certificate) == bool(request.fingerprint):
            text = "Give either a certificate or a fingerprint"
            raise InvalidError.at("certificate", type="missing", msg=text)
        certificate = (
            await self._certificates.of_client(request.fingerprint)
            if request.fingerprint
            else client_certificate(request.certificate.encode())
        )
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
