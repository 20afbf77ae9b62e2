"""What an audit asks about the repositories that it finds."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from arcdock.rpc.calls import Call
from arcdock.v1 import gitsync_pb2 as pb


@dataclass
class OrphansInternalRpc:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["OrphansInternalService"]

    _orphans_among: Callable[[Sequence[tuple[str, str]]], Awaitable[list[int]]]

    async def FilterOrphans(self, call: Call, request: pb.Repositories) -> pb.Repositories:
        call.caller.require_operator()
        found = request.repositories
        places = await self._orphans_among([(one.name, one.project_id) for one in found])
        return pb.Repositories(repositories=[found[place] for place in places])
