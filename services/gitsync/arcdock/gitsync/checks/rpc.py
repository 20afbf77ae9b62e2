"""The methods that try crates out."""

from dataclasses import dataclass

from arcdock.convert.result import CONVERTER_VERSION
from arcdock.gitsync.checks.use_cases import Checker, FileChecker
from arcdock.rpc.bodies import JSON, Incoming, envelope_of
from arcdock.rpc.calls import Call, RawRequests, takes_raw_requests
from arcdock.rpc.messages import to_message
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import gitsync_pb2 as pb


@dataclass
class ChecksRpc:
    _checker: Checker
    _files: FileChecker
    _uploads: Uploads

    @takes_raw_requests
    async def CheckArc(self, call: Call, requests: RawRequests) -> pb.CheckResult:
        async with self._uploads.request(call, requests, pb.CheckArcRequest) as request:
            return await self._check(call, request.rdi, request.crate)

    async def PostCheck(self, call: Call, incoming: Incoming[pb.CheckArcRequest]) -> pb.CheckResult:
        async with self._uploads.body(incoming, JSON) as body:
            envelope = envelope_of(body)
            return await self._check(call, envelope.rdi_text, bytes(envelope.arc))

    async def _check(self, call: Call, rdi: str, crate: bytes) -> pb.CheckResult:
        return to_message(pb.CheckResult, await self._checker.check(call.caller, rdi, crate))

    @takes_raw_requests
    async def CheckFile(self, call: Call, requests: RawRequests) -> pb.FileCheck:
        async with self._uploads.request(call, requests, pb.CheckFileRequest) as request:
            return await self._check_file(call, request.rdi, request.name, request.content)

    async def PostFileCheck(
        self, call: Call, incoming: Incoming[pb.CheckFileRequest]
    ) -> pb.FileCheck:
        async with self._uploads.file(incoming) as content:
            request = incoming.request
            return await self._check_file(call, request.rdi, request.name, content)

    async def _check_file(self, call: Call, rdi: str, name: str, content: bytes) -> pb.FileCheck:
        return to_message(pb.FileCheck, await self._files.check(call.caller, rdi, name, content))

    async def GetConverter(self, call: Call, request: pb.GetConverterRequest) -> pb.Converter:
        return pb.Converter(version=CONVERTER_VERSION)
