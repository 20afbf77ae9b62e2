"""The HTTP routes of harvest. Those without a body are the typed methods themselves."""

from contextlib import AsyncExitStack
from typing import Annotated

import msgspec
from google.api.httpbody_pb2 import HttpBody
from pydantic import BaseModel, Field

from arcdock.contracts.submission import Submission
from arcdock.crate.text import decode
from arcdock.harvest.harvests.lines import items_in
from arcdock.harvest.harvests.model.harvest import HarvestStatus
from arcdock.harvest.harvests.rpc import HarvestRpc
from arcdock.harvest.harvests.use_cases.submitting import Item, Unreadable
from arcdock.kernel.errors import InvalidError, TooLargeError, UnsupportedMediaError
from arcdock.rpc.bodies import JSON, NDJSON, Incoming, Pieces, envelope_of
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import from_json
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import arc_pb2, ingest_pb2
from arcdock.v1 import harvest_pb2 as pb


class _Open(BaseModel):
    rdi: str
    expected_datasets: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    partial: bool | None = None


class _End(BaseModel):
    status: str
    partial: bool | None = None
    message: str | None = None


async def _decision(call: Call, pieces: Pieces) -> pb.DecideRemovalsRequest:
    incoming = await Incoming.of(call, pieces)
    return pb.DecideRemovalsRequest(harvest_id=incoming.harvest_id, reason=await incoming.reason())


class HarvestHttp:
    def __init__(self, rpc: HarvestRpc, uploads: Uploads) -> None:
        self._rpc = rpc
        self._uploads = uploads
        self.GetHarvest = rpc.GetHarvest
        self.ListHarvestArcs = rpc.ListHarvestArcs
        self.GetHarvestSync = rpc.GetHarvestSync
        self.GetStatus = rpc.GetStatus

    async def PostHarvest(self, call: Call, pieces: Pieces) -> pb.Harvest:
        command = await (await Incoming.of(call, pieces)).command(_Open)
        key = call.headers.get("idempotency-key", "")
        request = pb.OpenHarvestRequest(**command.model_dump(), idempotency_key=key)
        return await self._rpc.OpenHarvest(call, request)

    async def PostHarvestArc(self, call: Call, pieces: Pieces) -> arc_pb2.UploadResult:
        incoming = await Incoming.of(call, pieces)
        async with AsyncExitStack() as held:
            body = None
            item: Item
            try:
                body = await held.enter_async_context(self._uploads.body(incoming, JSON))
                item = Submission(bytes(envelope_of(body).arc))
            except (InvalidError, TooLargeError, UnsupportedMediaError) as error:
                # The harvest must know that it missed something.
                item = Unreadable(error.refusal, body)
            del body  # The crate is a copy, and may be large.
            return await self._rpc.submit_one(call, incoming.harvest_id, item)

    async def PostHarvestBatch(self, call: Call, pieces: Pieces) -> pb.SubmitArcsResponse:
        incoming = await Incoming.of(call, pieces)
        async with self._uploads.body(incoming, NDJSON) as body:
            items = items_in(body)
            return await self._rpc.submit_many(call, incoming.harvest_id, items, call.received)

    async def PostHarvestComplete(self, call: Call, pieces: Pieces) -> pb.Harvest:
        incoming = await Incoming.of(call, pieces)
        return await self._end(call, incoming.harvest_id, HarvestStatus.COMPLETED)

    async def PatchHarvest(self, call: Call, pieces: Pieces) -> pb.Harvest:
        incoming = await Incoming.of(call, pieces)
        command = await incoming.command(_End)
        request = pb.EndHarvestRequest(harvest_id=incoming.harvest_id, **command.model_dump())
        return await self._rpc.EndHarvest(call, request)

    async def DeleteHarvest(self, call: Call, request: pb.GetHarvestRequest) -> HttpBody:
        await self._end(call, request.harvest_id, HarvestStatus.CANCELLED)
        await call.reply_with(204)
        return HttpBody()

    async def _end(self, call: Call, harvest_id: str, status: str) -> pb.Harvest:
        request = pb.EndHarvestRequest(harvest_id=harvest_id, status=status)
        return await self._rpc.EndHarvest(call, request)

    async def GetHarvests(self, call: Call, request: pb.ListHarvestsRequest) -> list[pb.Harvest]:
        return list((await self._rpc.ListHarvests(call, request)).harvests)

    async def PostHarvestApproval(self, call: Call, pieces: Pieces) -> pb.Harvest:
        return await self._rpc.ApproveRemovals(call, await _decision(call, pieces))

    async def PostHarvestDismissal(self, call: Call, pieces: Pieces) -> pb.Harvest:
        return await self._rpc.DismissRemovals(call, await _decision(call, pieces))

    async def PostHarvestImports(self, call: Call, pieces: Pieces) -> ingest_pb2.ImportResponse:
        incoming = await Incoming.of(call, pieces)
        incoming.caller.require_operator()
        async with self._uploads.body(incoming, JSON) as body:
            request = from_json(pb.ImportHarvestsRequest, decode(body, msgspec.json.decode))
            return await self._rpc.ImportHarvests(call, request)
