"""The typed gRPC methods."""

from arcdock.convert.result import CONVERTER_VERSION
from arcdock.gitsync.use_cases.audit import Auditor
from arcdock.gitsync.use_cases.check import Checker
from arcdock.rpc.calls import Call
from arcdock.rpc.messages import to_message
from arcdock.v1 import gitsync_pb2 as pb


class GitsyncService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["GitsyncService"]

    def __init__(self, checker: Checker, auditor: Auditor) -> None:
        self._checker = checker
        self._auditor = auditor

    async def CheckArc(self, call: Call, request: pb.CheckArcRequest) -> pb.CheckResult:
        result = await self._checker.check(call.caller, request.rdi, request.crate)
        return to_message(pb.CheckResult, result)

    async def AuditArcs(self, call: Call, request: pb.AuditArcsRequest) -> pb.AuditArcsResponse:
        page = await self._auditor.audit(
            call.caller,
            rdi=request.rdi,
            repair=request.repair,
            page_size=request.page_size if request.HasField("page_size") else None,
            page_token=request.page_token,
        )
        return to_message(pb.AuditArcsResponse, page)

    async def GetConverter(self, call: Call, request: pb.GetConverterRequest) -> pb.Converter:
        _ = call.caller  # Refuses a request with no certificate.
        return pb.Converter(version=CONVERTER_VERSION)
