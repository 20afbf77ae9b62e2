"""Compares the store with the repositories, a page at a time."""

import asyncio
from enum import StrEnum
from functools import partial

from msgspec import Struct

from arcdock.contracts.syncs import SyncReport
from arcdock.git.errors import RefusedError, TransientError
from arcdock.gitsync.audit.ports import AuditedStore
from arcdock.gitsync.sync.model import Head, Project, StoredArc
from arcdock.gitsync.sync.ports import OpenRepository, Projects
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.gitsync.sync.use_cases.publish import would_go_backwards
from arcdock.kernel import parameters
from arcdock.kernel.caller import Caller
from arcdock.kernel.rdis import KnownRdis

# The backend lets RDIs take turns at its connections. Audits queue under this name, as one more.
_TURN = "an audit"


class Kind(StrEnum):
    MISSING = "MISSING"
    EMPTIED = "EMPTIED"
    BEHIND = "BEHIND"
    AHEAD = "AHEAD"
    EDITED = "EDITED"
    ARCHIVED = "ARCHIVED"
    NOT_ARCHIVED = "NOT_ARCHIVED"
    UNREADABLE = "UNREADABLE"


class Finding(Struct, frozen=True):
    arc_id: str
    rdi: str
    identifier: str
    kind: Kind
    message: str
    url: str | None
    repair_scheduled: bool


class AuditPage(Struct):
    checked: int = 0
    pending: int = 0
    verified: int = 0
    findings: list[Finding] = []
    next_page_token: str = ""


class _Inspection(Struct, frozen=True):
    project: Project | None
    head: Head | None
    fault: tuple[Kind, str] | None


def fault_of(arc: StoredArc, project: Project | None, head: Head | None) -> tuple[Kind, str] | None:
    if project is None:
        return Kind.MISSING, "There is no repository."
    if head is None or not head.files:
        return Kind.EMPTIED, "The branch main is gone, or holds no file of the ARC."
    if head.trailers is None:
        return Kind.BEHIND, "No commit is from arcdock, so none is known to hold the stored crate."
    numbers = f"Git holds revision {head.trailers.revision}, and the store revision {arc.revision}"
    if would_go_backwards(head.trailers, arc.revision, arc.arc_hash):
        same = head.trailers.arc_hash == arc.arc_hash
        return Kind.AHEAD, f"{numbers} with {'the same' if same else 'other'} content."
    if head.trailers.revision < arc.revision:
        return Kind.BEHIND, f"{numbers}."
    if head.edited:
        return Kind.EDITED, "A later commit has changed files that arcdock writes."
    if project.archived is True and not arc.deleted:
        return Kind.ARCHIVED, "The project is archived, though the ARC is not deleted."
    if project.archived is False and arc.deleted:
        return Kind.NOT_ARCHIVED, "The ARC is deleted, but its project is not archived."
    return None


class Auditor:
    def __init__(
        self,
        store: AuditedStore,
        projects: Projects,
        open_repository: OpenRepository,
        backend: Backend,
        rdis: KnownRdis,
    ) -> None:
        self._store = store
        self._projects = projects
        self._open = open_repository
        self._backend = backend
        self._rdis = rdis

    async def audit(
        self, caller: Caller, *, rdi: str, repair: bool, page_size: int | None, page_token: str
    ) -> AuditPage:
        arcs, token = await self._page(caller, rdi, parameters.page_size(page_size), page_token)
        settled = [arc for arc in arcs if arc.sync_state != "PENDING"]
        page = AuditPage(pending=len(arcs) - len(settled), next_page_token=token)
        inspections = map(self._inspect, settled)
        sound = []
        for arc, found in zip(settled, await asyncio.gather(*inspections), strict=True):
            # If the ARC changed during the inspection, a sound repository could look faulty.
            if found.fault and await self._store.get(arc.arc_id) != arc:
                page.pending += 1
                continue
            page.checked += 1
            if found.fault:
                if repair:
                    await self._store.repair(arc.arc_id)
                url = found.project.url if found.project else None
                page.findings.append(
                    Finding(arc.arc_id, arc.rdi, arc.identifier, *found.fault, url, repair)
                )
            elif arc.sync_state == "UNVERIFIED":
                sound.append(_verification(arc, found))
        if sound:
            await self._store.record(sound)
        page.verified = len(sound)
        return page

    async def _page(
        self, caller: Caller, rdi: str, size: int, token: str
    ) -> tuple[list[StoredArc], str]:
        """A page of the caller's ARCs. The token goes through their RDIs one after another."""
        scope = self._rdis.scope(caller, rdi)
        names = [""] if scope is None else sorted(scope)
        if not names:
            return [], ""
        name, within = parameters.position_in(token, tuple[str, str]) if token else (names[0], "")
        if name not in names:
            raise parameters.invalid_page_token()
        arcs, within = await self._store.page(name, size, within)
        if within:
            return arcs, parameters.page_token((name, within))
        later = names[names.index(name) + 1 :]
        return arcs, parameters.page_token((later[0], "")) if later else ""

    async def _inspect(self, arc: StoredArc) -> _Inspection:
        try:
            with self._projects.expecting(arc.arc_id):
                return await self._backend.run(_TURN, partial(self._read, arc), counts=False)
        except TransientError as fault:
            if self._backend.pause():
                raise
            return _Inspection(None, None, (Kind.UNREADABLE, str(fault)))

    def _read(self, arc: StoredArc) -> _Inspection:
        project = None
        try:
            project = self._projects.find(arc.arc_id)
            head = self._open(project).head() if project else None
        except RefusedError as refusal:
            return _Inspection(project, None, (Kind.UNREADABLE, str(refusal)))
        return _Inspection(project, head, fault_of(arc, project, head))


def _verification(arc: StoredArc, found: _Inspection) -> SyncReport:
    assert found.project and found.head and found.head.trailers
    return SyncReport(
        arc.arc_id,
        ticket=0,
        revision=arc.revision,
        arc_hash=arc.arc_hash,
        converter=found.head.trailers.converter,
        commit=found.head.own_commit,
        url=found.project.url,
        project_id=found.project.id,
    )
