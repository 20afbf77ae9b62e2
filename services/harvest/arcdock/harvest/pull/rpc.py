"""The methods on the sources that are pulled."""

from dataclasses import dataclass

from arcdock.harvest.pull.use_cases.timetable import SourceStatus, Timetable
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import catalog_pb2 as pb


@dataclass
class SourcesRpc:
    _timetable: Timetable

    async def ListSources(
        self, call: Call, request: pb.ListSourcesRequest
    ) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.sources(call.caller, request.rdi))

    async def RunSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.run(call.caller, request.rdi))

    async def PauseSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.pause(call.caller, request.rdi, request.reason))

    async def ResumeSources(self, call: Call, request: pb.SourcesRequest) -> pb.ListSourcesResponse:
        return _listed(await self._timetable.resume(call.caller, request.rdi, request.reason))


def _listed(sources: list[SourceStatus]) -> pb.ListSourcesResponse:
    return to_message(pb.ListSourcesResponse, {"sources": sources})
