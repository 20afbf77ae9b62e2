"""Asks ingest what an upload would do, and reads the files that are sent for a dry run."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from arcdock.convert.sandboxed import Exporter
from arcdock.crate.diff import Diff
from arcdock.inputs.remarks import FileContents
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.known_arcs import GrpcKnownArcs
from arcdock.rpc.messages import from_message
from arcdock.rpc.statuses import calling
from arcdock.sources.identity.known import KnownArc
from arcdock.v1 import (
    history_pb2,
    history_pb2_grpc,
    ingest_pb2,
    ingest_pb2_grpc,
)

if TYPE_CHECKING:
    from arcdock.inputs.sent_files import SentFiles


class Files(ExitStack):
    def __init__(self, ingest: grpc.aio.Channel, new_exporter: Callable[[], Exporter]) -> None:
        super().__init__()
        self._ingest = ingest
        self._new_exporter = new_exporter

    async def read(self, rdi: str, name: str, content: bytes) -> FileContents:
        return await self._reader.read(name, content, GrpcKnownArcs(self._ingest, rdi, KnownArc))

    @cached_property
    def _reader(self) -> "SentFiles":
        """Made on first use, so a replica that checks no file loads no reader and no sandbox."""
        from arcdock.inputs.sent_files import SentFiles

        return self.enter_context(closing(SentFiles(self._new_exporter)))


class TrialIngest:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._public = ingest_pb2_grpc.IngestServiceStub(channel)
        self._history = history_pb2_grpc.HistoryServiceStub(channel)

    async def try_upload(self, rdi: str, crate: bytes) -> tuple[str, str]:
        request = ingest_pb2.UploadArcRequest(rdi=rdi, crate=crate, validate_only=True)
        with calling("ingest"):
            result = await self._public.UploadArc(request, timeout=CALL_TIMEOUT)
        return result.arc_id, result.outcome

    async def diff(self, arc_id: str, crate: bytes) -> Diff:
        request = history_pb2.DiffCrateRequest(arc_id=arc_id, crate=crate)
        with calling("ingest"):
            return from_message(await self._history.DiffCrate(request, timeout=CALL_TIMEOUT), Diff)
