"""The public routes, which turn bodies into the typed requests."""

from pydantic import BaseModel, Field, StrictBool

from arcdock.gitsync.rpc import GitsyncService
from arcdock.kernel.parameters import MAX_PAGE_SIZE
from arcdock.rpc.bodies import JSON, Incoming, Pieces, envelope_of
from arcdock.rpc.calls import Call
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import gitsync_pb2 as pb


class AuditBody(BaseModel):
    rdi: str | None = None
    repair: StrictBool = False
    page_size: int | None = Field(None, ge=1, le=MAX_PAGE_SIZE)
    page_token: str | None = None


class GitsyncHttpService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["GitsyncHttpService"]

    def __init__(self, typed: GitsyncService, uploads: Uploads) -> None:
        self._typed = typed
        self._uploads = uploads
        self.ListOrphans = typed.ListOrphans
        self.GetConverter = typed.GetConverter

    async def PostCheck(self, call: Call, pieces: Pieces) -> pb.CheckResult:
        async with self._uploads.body(await Incoming.of(call, pieces), JSON) as body:
            envelope = envelope_of(body)
            return await self._typed.check(call, envelope.rdi_text, bytes(envelope.arc))

    async def PostFileCheck(self, call: Call, pieces: Pieces) -> pb.FileCheck:
        incoming = await Incoming.of(call, pieces)
        async with self._uploads.file(incoming) as content:
            return await self._typed.check_file(call, incoming.rdi, incoming.name, content)

    async def PostAudit(self, call: Call, pieces: Pieces) -> pb.AuditArcsResponse:
        body = await (await Incoming.of(call, pieces)).command(AuditBody, optional=True)
        return await self._typed.AuditArcs(call, pb.AuditArcsRequest(**body.model_dump()))
