"""Reads the files that are sent for a dry run, with the commands' readers."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from arcdock.convert.export.sandboxed import SandboxedExporter
from arcdock.inputs.remarks import FileContents
from arcdock.kernel.ids import arc_id_of
from arcdock.kernel.parameters import MAX_PAGE_SIZE
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.sources.known import KnownArc
from arcdock.v1 import ingest_pb2, ingest_pb2_grpc

if TYPE_CHECKING:
    from arcdock.inputs.sent_files import SentFiles


class Files(ExitStack):
    def __init__(
        self, ingest: grpc.aio.Channel, new_exporter: Callable[[], SandboxedExporter]
    ) -> None:
        super().__init__()
        self._ingest = ingest_pb2_grpc.IngestServiceStub(ingest)
        self._new_exporter = new_exporter

    async def read(self, rdi: str, name: str, content: bytes) -> FileContents:
        return await self._reader.read(name, content, _StoredArcs(self._ingest, rdi))

    @cached_property
    def _reader(self) -> "SentFiles":
        """A replica that checks no file needs neither its libraries nor its sandbox."""
        from arcdock.inputs.sent_files import SentFiles

        return self.enter_context(closing(SentFiles(self._new_exporter)))


@dataclass(frozen=True)
class _StoredArcs:
    ingest: "ingest_pb2_grpc.IngestServiceAsyncStub"
    rdi: str
    kept: None = None

    async def pages(self) -> AsyncIterator[Sequence[KnownArc]]:
        request = ingest_pb2.ListArcsRequest(rdi=self.rdi, page_size=MAX_PAGE_SIZE)
        while True:
            with calling("ingest"):
                page = await self.ingest.ListArcs(request, timeout=CALL_TIMEOUT)
            yield [from_message(arc, KnownArc) for arc in page.arcs]
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def crate(self, identifier: str) -> bytes:
        request = ingest_pb2.GetArcRequest(arc_id=arc_id_of(identifier, self.rdi))
        with calling("ingest"):
            return (await self.ingest.GetCrate(request, timeout=CALL_TIMEOUT)).crate
