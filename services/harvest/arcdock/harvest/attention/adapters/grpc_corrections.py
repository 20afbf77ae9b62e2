"""Finds the overtaken corrections, of which the ingest service knows."""

from collections import defaultdict

import grpc

from arcdock.harvest.attention.model import wording
from arcdock.harvest.attention.model.item import Item
from arcdock.kernel.parameters import MAX_PAGE_SIZE
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.statuses import calling
from arcdock.v1 import corrections_pb2 as pb
from arcdock.v1 import corrections_pb2_grpc


class GrpcCorrections:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._stub = corrections_pb2_grpc.CorrectionServiceStub(channel)

    async def overtaken(self, _: frozenset[str]) -> list[Item]:
        found: defaultdict[str, list[wording.Overtaken]] = defaultdict(list)
        request = pb.ListCorrectionsRequest(overtaken=True, page_size=MAX_PAGE_SIZE)
        while True:
            with calling("ingest"):
                page = await self._stub.ListCorrections(request, timeout=CALL_TIMEOUT)
            for arc in page.arcs:
                found[arc.rdi] += (
                    wording.Overtaken(arc.identifier, one.field, one.source_says)
                    for one in arc.corrections
                    if one.overtaken
                )
            if not page.next_page_token:
                return [wording.correction_overtaken(*each) for each in found.items()]
            request.page_token = page.next_page_token
