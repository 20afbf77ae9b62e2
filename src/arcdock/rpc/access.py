"""The certificates and the record of actions, as other services reach them in ingest."""

from collections.abc import Iterable, Sequence

import grpc

from arcdock.contracts.actions import Action
from arcdock.contracts.certificates import Use
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import access_pb2 as pb
from arcdock.v1.access_pb2_grpc import AccessInternalServiceStub

# Leaves time to try another replica before the known list of revocations is too old to trust.
_REVOKED_TIMEOUT = 10


class GrpcAccess:
    def __init__(self, ingest: grpc.aio.Channel) -> None:
        self._stub = AccessInternalServiceStub(ingest)

    async def revoked(self) -> Iterable[str]:
        with calling("ingest"):
            reply = await self._stub.ListRevoked(pb.ListRevokedRequest(), timeout=_REVOKED_TIMEOUT)
        return reply.fingerprints

    async def note_uses(self, uses: Sequence[Use]) -> None:
        request = to_message(pb.CertificateUses, {"uses": uses})
        with calling("ingest"):
            await self._stub.NoteCertificateUses(request, timeout=CALL_TIMEOUT)

    async def expiring(self) -> list[Use]:
        request = pb.ListCertificatesRequest()
        with calling("ingest"):
            reply = await self._stub.ListExpiringCertificates(request, timeout=CALL_TIMEOUT)
        return [from_message(use, Use) for use in reply.uses]

    async def begin(self, action: Action, *, in_effect: bool) -> Action | None:
        request = to_message(pb.BeginActionRequest, {"action": action, "in_effect": in_effect})
        with calling("ingest"):
            reply = await self._stub.BeginAction(request, timeout=CALL_TIMEOUT)
        return from_message(reply.action, Action) if reply.HasField("action") else None

    async def end(self, action: Action) -> None:
        with calling("ingest"):
            await self._stub.EndAction(to_message(pb.Action, action), timeout=CALL_TIMEOUT)
