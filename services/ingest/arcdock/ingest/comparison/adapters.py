"""The list of repositories, from gitsync."""

import asyncio
from collections.abc import AsyncIterator

import grpc
import tenacity

from arcdock.contracts.syncs import ListedRepository
from arcdock.kernel.errors import UnavailableError
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import gitsync_pb2 as pb
from arcdock.v1 import gitsync_pb2_grpc

# GitLab allows 600 pages of a group's projects a minute. This pace takes at most half of them.
_SECONDS_BETWEEN_PAGES = 0.2


class GrpcListing:
    def __init__(self, gitsync: grpc.aio.Channel) -> None:
        self._stub = gitsync_pb2_grpc.ListingInternalServiceStub(gitsync)

    async def pages(self) -> AsyncIterator[list[ListedRepository]]:
        token = ""
        while True:
            page = await self._page(token)
            yield [from_message(one, ListedRepository) for one in page.repositories]
            if not (token := page.next_page_token):
                return
            await asyncio.sleep(_SECONDS_BETWEEN_PAGES)

    # A rate limit or a brief outage must not send a long listing back to its first page.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(UnavailableError),
        wait=tenacity.wait_exponential(0.25, max=60),
        stop=tenacity.stop_after_delay(600),
        reraise=True,
    )
    async def _page(self, token: str) -> pb.ListRepositoriesResponse:
        request = pb.ListRepositoriesRequest(page_token=token)
        with calling("gitsync"):
            return await self._stub.ListRepositories(request, timeout=CALL_TIMEOUT)
