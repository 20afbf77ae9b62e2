"""The methods that read ARCs with what the search index knows of them."""

from dataclasses import dataclass

import msgspec

from arcdock.dataset.summary import Summary
from arcdock.ingest.arcs import views
from arcdock.ingest.arcs.use_cases.reading import ArcReading
from arcdock.ingest.search.use_cases.catalog import CatalogReading
from arcdock.ingest.search.use_cases.searching import Searching, SearchQuery
from arcdock.ingest.syncs.use_cases.syncs import Syncs
from arcdock.outputs.catalog import Edition
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import from_message, picked, to_message
from arcdock.v1 import arc_pb2, catalog_pb2, dataset_pb2
from arcdock.v1 import ingest_pb2 as pb


@dataclass
class SearchRpc:
    _reading: ArcReading
    _searching: Searching
    _syncs: Syncs

    async def GetArc(self, call: Call, request: pb.GetArcRequest) -> arc_pb2.Arc:
        arc = await self._reading.arc(call.caller, request.arc_id)
        about = await self._searching.about(call.caller, arc)
        return views.record(
            self._syncs.explained(arc),
            dataset=about.dataset and _dataset(about.dataset),
            same_as=about.same_as,
            same_as_count=about.same_as_count,
        )

    async def ListArcs(self, call: Call, request: pb.ListArcsRequest) -> pb.ListArcsResponse:
        query = from_message(request, SearchQuery)
        arcs, token, total = await self._searching.page(call.caller, query)
        records = [views.record(self._syncs.explained(arc), with_events=False) for arc in arcs]
        return pb.ListArcsResponse(arcs=records, next_page_token=token, total=total)

    async def GetCompleteness(
        self, call: Call, request: pb.CountArcsRequest
    ) -> pb.GetCompletenessResponse:
        rdis = await self._searching.completeness(call.caller, request.rdi)
        return to_message(pb.GetCompletenessResponse, {"rdis": rdis})


class CatalogLinesRpc:
    def __init__(self, reading: CatalogReading) -> None:
        self._reading = reading

    async def GetCatalogState(
        self, call: Call, request: catalog_pb2.GetCatalogStateRequest
    ) -> catalog_pb2.CatalogState:
        return to_message(
            catalog_pb2.CatalogState, await self._reading.state(call.caller, request.rdi)
        )

    async def ListCatalogLines(
        self, call: Call, request: catalog_pb2.ListCatalogLinesRequest
    ) -> catalog_pb2.ListCatalogLinesResponse:
        edition = msgspec.json.decode(request.edition, type=Edition)
        page = await self._reading.page(call.caller, edition, request.after)
        return to_message(catalog_pb2.ListCatalogLinesResponse, page)


def _dataset(summary: Summary) -> dict[str, object]:
    places = [
        {"name": one.name, "boxes": [box._asdict() for box in one.boxes]} for one in summary.places
    ]
    return picked(dataset_pb2.Dataset, summary, places=places)
