"""The store as an audit sees it, reached through the ingest service."""

from collections.abc import Sequence

import grpc

from arcdock.contracts.syncs import ListedRepository
from arcdock.gitsync.sync.adapters.ingest import Ingest, stored_arc
from arcdock.gitsync.sync.model import StoredArc
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import (
    gitsync_pb2,
    gitsync_pb2_grpc,
    ingest_pb2,
)


class AuditedIngest(Ingest):
    def __init__(self, channel: grpc.aio.Channel) -> None:
        super().__init__(channel)
        self._orphans = gitsync_pb2_grpc.OrphansInternalServiceStub(channel)

    async def page(self, rdi: str, size: int, token: str) -> tuple[list[StoredArc], str]:
        request = ingest_pb2.ListArcsRequest(rdi=rdi, page_size=size, page_token=token)
        with calling("ingest"):
            page = await self._public.ListArcs(request, timeout=CALL_TIMEOUT)
        return [stored_arc(arc) for arc in page.arcs], page.next_page_token

    async def orphans_among(self, listed: Sequence[ListedRepository]) -> list[ListedRepository]:
        request = to_message(gitsync_pb2.Repositories, {"repositories": listed})
        with calling("ingest"):
            reply = await self._orphans.FilterOrphans(request, timeout=CALL_TIMEOUT)
        return [from_message(orphan, ListedRepository) for orphan in reply.repositories]

    async def repair(self, arc_id: str) -> None:
        request = ingest_pb2.ResyncArcRequest(arc_id=arc_id, repair=True)
        with calling("ingest"):
            await self._public.ResyncArc(request, timeout=CALL_TIMEOUT)
