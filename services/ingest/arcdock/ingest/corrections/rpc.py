"""The methods that correct an ARC and list corrections."""

from dataclasses import dataclass

from google.protobuf.json_format import MessageToDict

from arcdock.ingest.arcs import views
from arcdock.ingest.corrections.use_cases import Correcting
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import fields_of, message_of
from arcdock.v1 import arc_pb2
from arcdock.v1 import corrections_pb2 as pb


@dataclass
class CorrectionsRpc:
    _correcting: Correcting

    async def CorrectArc(self, call: Call, request: pb.CorrectArcRequest) -> arc_pb2.Arc:
        values = {key: MessageToDict(value) for key, value in request.values.items()}
        arc = await self._correcting.correct(
            call.caller, request.arc_id, values, request.reason, keep_others=request.keep_others
        )
        return views.record(arc)

    async def ListCorrections(
        self, call: Call, request: pb.ListCorrectionsRequest
    ) -> pb.ListCorrectionsResponse:
        arcs, token = await self._correcting.page(call.caller, **fields_of(request))
        listed = (
            message_of(
                pb.CorrectedArc,
                arc,
                source_url=arc.source and arc.source.url,
                corrections=views.corrections(arc),
            )
            for arc in arcs
        )
        return pb.ListCorrectionsResponse(arcs=listed, next_page_token=token)
