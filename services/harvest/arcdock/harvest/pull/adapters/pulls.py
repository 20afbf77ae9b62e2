"""Runs pulls, with the ARCs that ingest holds."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial

import grpc

from arcdock.harvest.pull.use_cases.pulling import patiently
from arcdock.kernel.ids import arc_id_of
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.sources.known import KnownArc
from arcdock.sources.llm.options import ModelSetup
from arcdock.sources.results import Found, Summary
from arcdock.sources.site import Site
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc

_PAGE = 500


@dataclass(frozen=True)
class _KnownArcs:
    ingest: grpc.aio.Channel
    rdi: str
    kept: None = None

    async def pages(self) -> AsyncIterator[Sequence[KnownArc]]:
        token = ""
        while True:
            page = await patiently(partial(self._page, token))
            yield [from_message(arc, KnownArc) for arc in page.arcs]
            if not (token := page.next_page_token):
                return

    async def crate(self, identifier: str) -> bytes:
        return await patiently(partial(self._crate, arc_id_of(identifier, self.rdi)))

    async def _page(self, token: str) -> ingest_pb2.ListArcsResponse:
        request = ingest_pb2.ListArcsRequest(rdi=self.rdi, page_size=_PAGE, page_token=token)
        with calling("ingest"):
            stub = ingest_pb2_grpc.IngestServiceStub(self.ingest)
            return await stub.ListArcs(request, timeout=CALL_TIMEOUT)

    async def _crate(self, arc_id: str) -> bytes:
        request = ingest_pb2.GetArcRequest(arc_id=arc_id)
        with calling("ingest"):
            stub = ingest_pb2_grpc.IngestServiceStub(self.ingest)
            return (await stub.GetCrate(request, timeout=CALL_TIMEOUT)).crate


@dataclass(frozen=True)
class Pulls:
    ingest: grpc.aio.Channel
    hours: float
    model: ModelSetup | None = None

    def start(
        self, rdi: str, sites: Sequence[Site], summary: Summary
    ) -> AsyncGenerator[Found | None]:
        from arcdock.sources.pull import pulling  # Most services have no source.

        return pulling(sites, _KnownArcs(self.ingest, rdi), self.hours, summary, self.model)
