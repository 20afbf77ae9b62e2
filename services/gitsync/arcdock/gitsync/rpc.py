"""The typed gRPC methods."""

from arcdock.convert.result import CONVERTER_VERSION
from arcdock.gitsync.audit.use_cases.audit import Auditor
from arcdock.gitsync.audit.use_cases.orphans import Orphans
from arcdock.gitsync.checks.use_cases.check import Checker
from arcdock.gitsync.checks.use_cases.check_file import FileChecker
from arcdock.rpc.calls import Call, RawRequests, takes_raw_requests
from arcdock.rpc.messages import to_message
from arcdock.rpc.uploads import Uploads
from arcdock.v1 import gitsync_pb2 as pb


class GitsyncService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["GitsyncService"]

    def __init__(
        self,
        checker: Checker,
        files: FileChecker,
        auditor: Auditor,
        orphans: Orphans,
        uploads: Uploads,
    ) -> None:
        self._checker = checker
        self._files = files
        self._auditor = auditor
        self._orphans = orphans
        self._uploads = uploads

    @takes_raw_requests
    async def CheckArc(self, call: Call, requests: RawRequests) -> pb.CheckResult:
        async with self._uploads.request(call, requests, pb.CheckArcRequest) as request:
            return await self.check(call, request.rdi, request.crate)

    async def check(self, call: Call, rdi: str, crate: bytes) -> pb.CheckResult:
        return to_message(pb.CheckResult, await self._checker.check(call.caller, rdi, crate))

    @takes_raw_requests
    async def CheckFile(self, call: Call, requests: RawRequests) -> pb.FileCheck:
        async with self._uploads.request(call, requests, pb.CheckFileRequest) as request:
            return await self.check_file(call, request.rdi, request.name, request.content)

    async def check_file(self, call: Call, rdi: str, name: str, content: bytes) -> pb.FileCheck:
        return to_message(pb.FileCheck, await self._files.check(call.caller, rdi, name, content))

    async def AuditArcs(self, call: Call, request: pb.AuditArcsRequest) -> pb.AuditArcsResponse:
        page = await self._auditor.audit(
            call.caller,
            rdi=request.rdi,
            repair=request.repair,
            page_size=request.page_size if request.HasField("page_size") else None,
            page_token=request.page_token,
        )
        return to_message(pb.AuditArcsResponse, page)

    async def ListOrphans(
        self, call: Call, request: pb.ListOrphansRequest
    ) -> pb.ListOrphansResponse:
        page = await self._orphans.page(call.caller, request.page_token)
        return to_message(pb.ListOrphansResponse, page)

    async def GetConverter(self, call: Call, request: pb.GetConverterRequest) -> pb.Converter:
        return pb.Converter(version=CONVERTER_VERSION)
