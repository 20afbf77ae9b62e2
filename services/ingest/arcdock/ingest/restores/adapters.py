"""The ledger and the audit at gitsync, and the signs of a restore at CouchDB."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import grpc
import msgspec

from arcdock.contracts.restores import Server
from arcdock.ingest.restores.model import Check, Entry, Erased, Revoked
from arcdock.ingest.restores.ports import Finding
from arcdock.kernel.errors import UnavailableError
from arcdock.rpc.channels import CALL_TIMEOUT
from arcdock.rpc.statuses import calling
from arcdock.store.couchdb import Database, server_of
from arcdock.store.documents import Documents, Schema, keep_highest
from arcdock.v1 import gitsync_pb2 as pb
from arcdock.v1 import gitsync_pb2_grpc

CHECK_DOCUMENTS = Schema(Check, keep_highest(lambda one: (one.audit is not None, one.at)))

_decode = msgspec.json.Decoder(Erased | Revoked).decode


class GrpcGit:
    def __init__(self, gitsync: grpc.aio.Channel) -> None:
        self._ledger = gitsync_pb2_grpc.LedgerInternalServiceStub(gitsync)
        self._gitsync = gitsync_pb2_grpc.GitsyncServiceStub(gitsync)

    async def extend_ledger(self, entries: Set[Entry]) -> frozenset[Entry]:
        request = pb.Ledger(lines=[msgspec.json.encode(entry).decode() for entry in entries])
        with calling("gitsync"):
            ledger = await self._ledger.ExtendLedger(request, timeout=CALL_TIMEOUT)
        try:
            return frozenset(map(_decode, ledger.lines))
        except msgspec.DecodeError as error:  # Skipping the line might undo an erasure.
            text = "The ledger in git has a line that cannot be read. Revert the edit to it."
            raise UnavailableError(text) from error

    async def audit(self, page_token: str) -> tuple[list[Finding], str]:
        request = pb.AuditArcsRequest(page_token=page_token)
        with calling("gitsync"):
            page = await self._gitsync.AuditArcs(request, timeout=CALL_TIMEOUT)
        findings = [Finding(one.arc_id, one.kind, one.message) for one in page.findings]
        return findings, page.next_page_token

    async def orphans(self, page_token: str) -> tuple[list[str], str]:
        request = pb.ListOrphansRequest(page_token=page_token)
        with calling("gitsync"):
            page = await self._gitsync.ListOrphans(request, timeout=CALL_TIMEOUT)
        return [one.name for one in page.orphans], page.next_page_token


@dataclass
class CouchSigns:
    _databases: Sequence[Database]
    # This replica's index of each database, by the database's name.
    _mirrors: Mapping[str, Documents[Any]]

    async def server(self) -> Server:
        return await server_of(*self._databases)

    async def has_gone_back(self) -> bool | None:
        pairs = [(one, self._mirrors[one.name].positions()) for one in self._databases]
        if any(seen for _, seen in pairs):
            return any([await database.has_lost(seen) for database, seen in pairs if seen])
        is_empty = [await database.is_empty() for database in self._databases]
        return False if all(is_empty) else None
