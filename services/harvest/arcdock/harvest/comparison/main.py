"""Has ingest compare the store with the list of repositories, once for all replicas."""

import grpc

from arcdock.harvest.jobs.main import JobsFeature
from arcdock.harvest.settings import HarvestSettings
from arcdock.rpc.statuses import calling
from arcdock.v1 import gitsync_pb2, gitsync_pb2_grpc
from arcdock.wiring.service import Service

_LONGEST_SECONDS = 12 * 3600
# After a start, the other services first come up, build their indexes and check for a restore.
_SETTLING_SECONDS = 1800


class ComparisonFeature:
    def __init__(
        self, service: Service[HarvestSettings], ingest: grpc.aio.Channel, jobs: JobsFeature
    ) -> None:
        self._ingest = gitsync_pb2_grpc.ComparisonInternalServiceStub(ingest)
        seconds = service.settings.comparison_hours * 3600
        jobs.every(seconds, "comparison", self._compare, after=min(seconds, _SETTLING_SECONDS))

    async def _compare(self) -> None:
        request = gitsync_pb2.CompareRepositoriesRequest()
        with calling("ingest"):
            await self._ingest.CompareRepositories(request, timeout=_LONGEST_SECONDS)
