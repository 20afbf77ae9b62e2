"""Starts pulls, with the ARCs that ingest holds."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import grpc

from arcdock.harvest.pull.ports import Pull
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.sources.known import KnownArc
from arcdock.sources.site import Site
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc

_PAGE = 500


class Pulls:
    def __init__(self, ingest: grpc.aio.Channel, hours: float) -> None:
        self._ingest = ingest_pb2_grpc.IngestServiceStub(ingest)
        self._hours = hours

    @asynccontextmanager
    async def start(self, rdi: str, sites: Sequence[Site]) -> AsyncIterator[Pull]:
        from arcdock.sources.pull import pulling  # Most services have no source.

        async with pulling(sites, await self._arcs(rdi), self._hours) as pull:
            yield pull

    async def _arcs(self, rdi: str) -> list[KnownArc]:
        request = ingest_pb2.ListArcsRequest(rdi=rdi, page_size=_PAGE)
        known: list[KnownArc] = []
        while True:
            with calling("ingest"):
                page = await self._ingest.ListArcs(request, timeout=CALL_TIMEOUT)
            known += (from_message(arc, KnownArc) for arc in page.arcs)
            if not page.next_page_token:
                return known
            request.page_token = page.next_page_token
