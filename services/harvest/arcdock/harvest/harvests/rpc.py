"""The methods that run harvests and report on them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import msgspec
from msgspec.structs import replace

from arcdock.contracts.submission import Submission
from arcdock.crate.text import MAX_BYTES, decode, too_large
from arcdock.harvest.harvests import views
from arcdock.harvest.harvests.lines import items_in
from arcdock.harvest.harvests.model.harvest import HarvestStatus
from arcdock.harvest.harvests.use_cases.ending import Ending
from arcdock.harvest.harvests.use_cases.opening import Opening
from arcdock.harvest.harvests.use_cases.reading import HarvestReading
from arcdock.harvest.harvests.use_cases.submitting import Item, Submitting, Unreadable
from arcdock.kernel.errors import InvalidError, TooLargeError, UnsupportedMediaError
from arcdock.rpc.bodies import JSON, NDJSON, Incoming, envelope_of
from arcdock.rpc.calls import Call, RawRequests, takes_raw_requests
from arcdock.rpc.imports import import_each
from arcdock.rpc.messages import fields_of, from_json, from_message, message_of, to_message
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import arc_pb2, ingest_pb2
from arcdock.v1 import harvest_pb2 as pb


@dataclass
class HarvestRpc:
    _opening: Opening
    _submitting: Submitting
    _ending: Ending
    _reading: HarvestReading
    _uploads: Uploads

    async def OpenHarvest(self, call: Call, request: pb.OpenHarvestRequest) -> pb.Harvest:
        return views.harvest(await self._opening.open(call.caller, **fields_of(request)))

    @takes_raw_requests
    async def SubmitArc(self, call: Call, requests: RawRequests) -> arc_pb2.UploadResult:
        async with self._uploads.request(call, requests, pb.SubmitArcRequest) as request:
            return await self._submit_one(call, request.harvest_id, Submission(request.crate))

    async def PostHarvestArc(
        self, call: Call, incoming: Incoming[pb.SubmitArcRequest]
    ) -> arc_pb2.UploadResult:
        async with AsyncExitStack() as held:
            body = None
            item: Item
            try:
                body = await held.enter_async_context(self._uploads.body(incoming, JSON))
                item = Submission(bytes(envelope_of(body).arc))
            except (InvalidError, TooLargeError, UnsupportedMediaError) as error:
                # The harvest records the refusal, or the ARC would count as missing.
                item = Unreadable(error.refusal, body)
            del body  # Frees the body, of which the crate is a large copy.
            return await self._submit_one(call, incoming.request.harvest_id, item)

    async def _submit_one(self, call: Call, harvest_id: str, item: Item) -> arc_pb2.UploadResult:
        [receipt] = await self._submitting.submit(
            call.caller, harvest_id, [item], received=call.received
        )
        if receipt.error is None:
            return cast(arc_pb2.UploadResult, receipt.upload)
        error = receipt.error.as_error()
        in_crate = isinstance(item, Submission)
        raise error.within("arc") if isinstance(error, InvalidError) and in_crate else error

    @takes_raw_requests
    async def SubmitArcs(
        self, call: Call, requests: RawRequests
    ) -> AsyncIterator[pb.SubmitArcsResponse]:
        async with aclosing(self._uploads.requests(call, requests, pb.SubmitArcsRequest)) as each:
            async for request in each:
                items = [from_message(item, Submission) for item in request.submissions]
                if sum(len(item.crate) for item in items) > MAX_BYTES:
                    raise too_large()
                response = await self._submit_many(call, request.harvest_id, items)
                # Frees the crates, since the limit on uploads' memory no longer counts them.
                del request, items
                yield response

    async def PostHarvestBatch(
        self, call: Call, incoming: Incoming[pb.SubmitArcsRequest]
    ) -> pb.SubmitArcsResponse:
        async with self._uploads.body(incoming, NDJSON) as body:
            items = items_in(body)
            return await self._submit_many(call, incoming.request.harvest_id, items, call.received)

    async def _submit_many(
        self, call: Call, harvest_id: str, items: Sequence[Item], received: datetime | None = None
    ) -> pb.SubmitArcsResponse:
        receipts = await self._submitting.submit(
            call.caller, harvest_id, items, brief=True, received=received
        )
        results = [replace(receipt, upload=None) for receipt in receipts]
        return to_message(pb.SubmitArcsResponse, {"results": results})

    async def EndHarvest(self, call: Call, request: pb.EndHarvestRequest) -> pb.Harvest:
        return views.harvest(await self._ending.end(call.caller, **fields_of(request)))

    async def PostHarvestComplete(self, call: Call, request: pb.EndHarvestRequest) -> pb.Harvest:
        request.status = HarvestStatus.COMPLETED
        return await self.EndHarvest(call, request)

    async def DeleteHarvest(self, call: Call, request: pb.EndHarvestRequest) -> pb.Harvest:
        request.status = HarvestStatus.CANCELLED
        return await self.EndHarvest(call, request)

    async def GetHarvest(self, call: Call, request: pb.GetHarvestRequest) -> pb.Harvest:
        return views.harvest(*await self._reading.harvest(call.caller, request.harvest_id))

    async def ListHarvests(
        self, call: Call, request: pb.ListHarvestsRequest
    ) -> pb.ListHarvestsResponse:
        found = await self._reading.newest(call.caller, **fields_of(request))
        return pb.ListHarvestsResponse(harvests=[views.harvest(*shown) for shown in found])

    async def ListHarvestArcs(
        self, call: Call, request: pb.ListHarvestArcsRequest
    ) -> pb.ListHarvestArcsResponse:
        page = await self._reading.rows(call.caller, **fields_of(request))
        return pb.ListHarvestArcsResponse(
            arcs=[views.row(page.rdi, section, row) for section, row in page.rows],
            next_page_token=page.next_page_token,
        )

    async def GetHarvestSync(self, call: Call, request: pb.GetHarvestRequest) -> pb.HarvestSync:
        tally, superseded = await self._reading.sync(call.caller, request.harvest_id)
        return message_of(pb.HarvestSync, tally, superseded=superseded)

    async def ApproveRemovals(self, call: Call, request: pb.DecideRemovalsRequest) -> pb.Harvest:
        return views.harvest(await self._ending.approve(call.caller, **fields_of(request)))

    async def DismissRemovals(self, call: Call, request: pb.DecideRemovalsRequest) -> pb.Harvest:
        return views.harvest(await self._ending.dismiss(call.caller, **fields_of(request)))

    async def ImportHarvests(
        self, call: Call, request: pb.ImportHarvestsRequest
    ) -> ingest_pb2.ImportResponse:
        return await import_each(
            request.harvests,
            lambda message: self._opening.take_over(call.caller, views.imported(message)),
        )

    async def PostHarvestImports(
        self, call: Call, incoming: Incoming[pb.ImportHarvestsRequest]
    ) -> ingest_pb2.ImportResponse:
        async with self._uploads.body(incoming, JSON) as body:
            request = from_json(pb.ImportHarvestsRequest, decode(body, msgspec.json.decode))
            return await self.ImportHarvests(call, request)
