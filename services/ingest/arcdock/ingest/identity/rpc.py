"""The method by which a pull or a push asks for the ARCs of its records."""

from dataclasses import dataclass

import msgspec

from arcdock.crate.text import as_utf8, decode
from arcdock.ingest.identity.use_cases.lost_names import FindingWithLost
from arcdock.rpc.bodies import JSON, Incoming
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.uploads import Uploads
from arcdock.sources.identity.known import Question
from arcdock.v1 import identity_pb2 as pb


class _Asked(Question, frozen=True):
    rdi: str = ""


@dataclass
class IdentityRpc:
    _finding: FindingWithLost
    _uploads: Uploads

    async def FindArcs(self, call: Call, request: pb.FindArcsRequest) -> pb.FindArcsResponse:
        return await self._answer(call, from_message(request, _Asked))

    async def PostMatches(
        self, call: Call, incoming: Incoming[pb.FindArcsRequest]
    ) -> pb.FindArcsResponse:
        """It reads the body as an upload, since it may be larger than other routes' JSON."""
        async with self._uploads.body(incoming, JSON) as body:
            asked = decode(as_utf8(body), msgspec.json.Decoder(_Asked).decode)
        return await self._answer(call, asked)

    async def _answer(self, call: Call, asked: _Asked) -> pb.FindArcsResponse:
        arcs = await self._finding.find(call.caller, asked.rdi, asked)
        return to_message(pb.FindArcsResponse, {"arcs": arcs})
