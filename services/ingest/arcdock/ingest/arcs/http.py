"""The HTTP routes of ingest. Those without a body are the typed methods themselves."""

from typing import Annotated, Any

import msgspec
from google.api.httpbody_pb2 import HttpBody
from pydantic import BaseModel, Field

from arcdock.crate.text import decode
from arcdock.ingest.arcs.rpc import IngestRpc
from arcdock.ingest.history.rpc import HistoryRpc
from arcdock.rpc.bodies import JSON, Envelope, Incoming, Pieces, envelope_of
from arcdock.rpc.calls import Call, json_body
from arcdock.rpc.messages import from_json
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import arc_pb2
from arcdock.v1 import ingest_pb2 as pb


class _SyncOne(BaseModel):
    repair: bool = False


class _SyncMany(BaseModel):
    rdi: str | None = None
    sync: str | None = None
    converter_below: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    page_token: str | None = None


class _Record(Envelope):
    metadata: Any = None
    events: Any = None


class _Records(msgspec.Struct):
    arcs: list[_Record]


class IngestHttp:
    def __init__(self, rpc: IngestRpc, history: HistoryRpc, uploads: Uploads) -> None:
        self._rpc = rpc
        self._history = history
        self._uploads = uploads
        self.GetArc = rpc.GetArc
        self.ListArcs = rpc.ListArcs
        self.GetCompleteness = rpc.GetCompleteness

    async def PostArc(self, call: Call, pieces: Pieces) -> arc_pb2.UploadResult:
        incoming = await Incoming.of(call, pieces)
        async with self._uploads.body(incoming, JSON) as body:
            envelope = envelope_of(body)
            rdi, crate = envelope.rdi_text, bytes(envelope.arc)
            del body, envelope  # The crate is a copy, and may be large.
            return await self._rpc.upload(call, rdi, crate)

    async def GetCrateFile(self, call: Call, request: pb.GetRevisionRequest) -> HttpBody:
        return json_body((await self._history.GetRevision(call, request)).crate)

    async def PostArcSync(self, call: Call, pieces: Pieces) -> arc_pb2.Arc:
        incoming = await Incoming.of(call, pieces)
        command = await incoming.command(_SyncOne, optional=True)
        request = pb.ResyncArcRequest(arc_id=incoming.arc_id, repair=command.repair)
        return await self._rpc.ResyncArc(call, request)

    async def PostSyncs(self, call: Call, pieces: Pieces) -> pb.ResyncArcsResponse:
        command = await (await Incoming.of(call, pieces)).command(_SyncMany)
        return await self._rpc.ResyncArcs(call, pb.ResyncArcsRequest(**command.model_dump()))

    async def PostArcImports(self, call: Call, pieces: Pieces) -> pb.ImportResponse:
        incoming = await Incoming.of(call, pieces)
        incoming.caller.require_operator()
        async with self._uploads.body(incoming, JSON) as body:
            request = pb.ImportArcsRequest()
            for record in decode(body, msgspec.json.Decoder(_Records).decode).arcs:
                fields = {"rdi": record.rdi, "metadata": record.metadata, "events": record.events}
                arc = from_json(pb.ImportedArc, fields)
                arc.crate = bytes(record.arc)
                request.arcs.append(arc)
            return await self._rpc.import_arcs(call, request)
