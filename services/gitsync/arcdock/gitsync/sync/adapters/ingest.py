"""The store, reached through the ingest service."""

from collections.abc import Sequence
from datetime import UTC

import grpc

from arcdock.contracts.syncs import SyncReport, SyncRetry
from arcdock.gitsync.sync.model import StoredArc, SyncJob
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import (
    arc_pb2,
    ingest_pb2,
    ingest_pb2_grpc,
)


class Ingest:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._public = ingest_pb2_grpc.IngestServiceStub(channel)
        self._internal = ingest_pb2_grpc.IngestInternalServiceStub(channel)

    async def read(self, arc_ids: list[str]) -> list[SyncJob]:
        request = ingest_pb2.ReadSyncJobsRequest(arc_ids=arc_ids)
        with calling("ingest"):
            jobs = self._internal.ReadSyncJobs(request, timeout=CALL_TIMEOUT)
            return [from_message(message, SyncJob) async for message in jobs]

    async def record(self, reports: Sequence[SyncReport | SyncRetry]) -> None:
        fields = {
            "reports": [report for report in reports if isinstance(report, SyncReport)],
            "retries": [report for report in reports if isinstance(report, SyncRetry)],
        }
        request = to_message(ingest_pb2.RecordSyncsRequest, fields)
        with calling("ingest"):
            await self._internal.RecordSyncs(request, timeout=CALL_TIMEOUT)

    async def get(self, arc_id: str) -> StoredArc:
        request = ingest_pb2.GetArcRequest(arc_id=arc_id)
        with calling("ingest"):
            return stored_arc(await self._public.GetArc(request, timeout=CALL_TIMEOUT))


def stored_arc(arc: arc_pb2.Arc) -> StoredArc:
    return StoredArc(
        arc.arc_id,
        arc.rdi,
        arc.identifier,
        arc.revision,
        arc.metadata.arc_hash,
        deleted=arc.metadata.status == "DELETED",
        sync_state=arc.sync.state,
        commit=arc.sync.commit or None,
        erased=arc.metadata.status == "ERASED",
        erased_at=arc.erasure.timestamp.ToDatetime(UTC) if arc.HasField("erasure") else None,
    )
