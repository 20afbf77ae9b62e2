"""The ARCs that earlier pulls brought, from ingest's records."""

from collections.abc import Iterable, Iterator
from datetime import UTC

import grpc

from arcdock.kernel.submission import Source
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.sources.known import KnownArc
from arcdock.v1 import arc_pb2, ingest_pb2, ingest_pb2_grpc

_PAGE = 500


def known_among(arcs: Iterable[arc_pb2.Arc]) -> Iterator[KnownArc]:
    for arc in arcs:
        if arc.source.url:
            active, seen = arc.metadata.status == "ACTIVE", arc.metadata.last_seen.ToDatetime(UTC)
            yield KnownArc(arc.identifier, active, seen, from_message(arc.source, Source))


class GrpcKnownArcs:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._ingest = ingest_pb2_grpc.IngestServiceStub(channel)

    async def with_source(self, rdi: str) -> list[KnownArc]:
        request = ingest_pb2.ListArcsRequest(rdi=rdi, page_size=_PAGE)
        known: list[KnownArc] = []
        while True:
            with calling("ingest"):
                page = await self._ingest.ListArcs(request, timeout=CALL_TIMEOUT)
            known += known_among(page.arcs)
            if not page.next_page_token:
                return known
            request.page_token = page.next_page_token
