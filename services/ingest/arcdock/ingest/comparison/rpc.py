"""The method by which the harvest service asks for a comparison."""

from dataclasses import dataclass

from arcdock.ingest.comparison.use_cases import Comparing
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import gitsync_pb2 as pb


@dataclass
class ComparisonRpc:
    _comparing: Comparing

    async def CompareRepositories(
        self, call: Call, request: pb.CompareRepositoriesRequest
    ) -> pb.Comparison:
        return to_message(pb.Comparison, await self._comparing.compare(call.caller))
