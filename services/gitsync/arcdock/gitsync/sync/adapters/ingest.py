"""The store, reached through the ingest service."""

from collections.abc import Sequence
from datetime import UTC

import grpc

from arcdock.contracts.syncs import SyncReport, SyncRetry
from arcdock.crate.diff import Diff
from arcdock.gitsync.sync.model import ListedRepository, StoredArc, SyncJob
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.messages import from_message, to_message
from arcdock.rpc.statuses import calling
from arcdock.v1 import (
    arc_pb2,
    gitsync_pb2,
    gitsync_pb2_grpc,
    history_pb2,
    history_pb2_grpc,
    ingest_pb2,
    ingest_pb2_grpc,
)


class Ingest:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._public = ingest_pb2_grpc.IngestServiceStub(channel)
        self._internal = ingest_pb2_grpc.IngestInternalServiceStub(channel)
        self._history = history_pb2_grpc.HistoryServiceStub(channel)
        self._orphans = gitsync_pb2_grpc.OrphansInternalServiceStub(channel)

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

    async def try_upload(self, rdi: str, crate: bytes) -> tuple[str, str]:
        request = ingest_pb2.UploadArcRequest(rdi=rdi, crate=crate, validate_only=True)
        with calling("ingest"):
            result = await self._public.UploadArc(request, timeout=CALL_TIMEOUT)
        return result.arc_id, result.outcome

    async def diff(self, arc_id: str, crate: bytes) -> Diff:
        request = history_pb2.DiffCrateRequest(arc_id=arc_id, crate=crate)
        with calling("ingest"):
            return from_message(await self._history.DiffCrate(request, timeout=CALL_TIMEOUT), Diff)

    async def page(self, rdi: str, size: int, token: str) -> tuple[list[StoredArc], str]:
        request = ingest_pb2.ListArcsRequest(rdi=rdi, page_size=size, page_token=token)
        with calling("ingest"):
            page = await self._public.ListArcs(request, timeout=CALL_TIMEOUT)
        return [_stored(arc) for arc in page.arcs], page.next_page_token

    async def get(self, arc_id: str) -> StoredArc:
        request = ingest_pb2.GetArcRequest(arc_id=arc_id)
        with calling("ingest"):
            return _stored(await self._public.GetArc(request, timeout=CALL_TIMEOUT))

    async def orphans_among(self, listed: Sequence[ListedRepository]) -> list[ListedRepository]:
        request = to_message(gitsync_pb2.Repositories, {"repositories": listed})
        with calling("ingest"):
            reply = await self._orphans.FilterOrphans(request, timeout=CALL_TIMEOUT)
        return [from_message(orphan, ListedRepository) for orphan in reply.repositories]

    async def repair(self, arc_id: str) -> None:
        request = ingest_pb2.ResyncArcRequest(arc_id=arc_id, repair=True)
        with calling("ingest"):
            await self._public.ResyncArc(request, timeout=CALL_TIMEOUT)


def _stored(arc: arc_pb2.Arc) -> StoredArc:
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
