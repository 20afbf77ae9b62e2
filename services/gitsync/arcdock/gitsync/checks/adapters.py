"""Reads the files that are sent for a dry run, with the commands' readers."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from arcdock.convert.sandboxed import Exporter
from arcdock.inputs.remarks import FileContents
from arcdock.rpc.known_arcs import GrpcKnownArcs
from arcdock.sources.identity.known import KnownArc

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
        """A replica that checks no file needs neither its libraries nor its sandbox."""
        from arcdock.inputs.sent_files import SentFiles

        return self.enter_context(closing(SentFiles(self._new_exporter)))
