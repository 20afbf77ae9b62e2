"""The store, the converter and a git backend, in memory."""

import asyncio
from contextlib import nullcontext

from msgspec.structs import replace

from arcdock.contracts.syncs import SyncRetry
from arcdock.convert.result import ConversionError
from arcdock.git.errors import BranchMovedError
from arcdock.gitsync.sync.model import Head, Project
from arcdock.kernel.ids import arc_id_of
from tests.gitsync.samples import content


class FakeStore:
    def __init__(self):
        self.owed = {}
        self.arcs = {}
        self.report_batches = []
        self.retries = []
        self.repaired = []
        self.fault = None

    @property
    def reports(self):
        return [report for batch in self.report_batches for report in batch]

    async def read(self, arc_ids):
        return [self.owed[arc_id] for arc_id in arc_ids if arc_id in self.owed]

    async def record(self, reports):
        if self.fault:
            raise self.fault
        self.retries += [report for report in reports if isinstance(report, SyncRetry)]
        reports = [report for report in reports if not isinstance(report, SyncRetry)]
        self.report_batches.append(reports)
        for report in reports:
            self.owed.pop(report.arc_id, None)

    async def try_upload(self, rdi, crate):
        return arc_id_of(crate.decode(), rdi), "new"

    async def page(self, rdi, size, token):
        arcs = [arc for arc in self.arcs.values() if rdi in ("", arc.rdi)]
        end = int(token or 0) + size
        return arcs[end - size : end], str(end) if end < len(arcs) else ""

    async def get(self, arc_id):
        return self.arcs[arc_id]

    async def repair(self, arc_id):
        self.repaired.append(arc_id)


class FakeConverter:
    """The crate b"bad" fails. One that starts with b"slow" waits for `release`."""

    def __init__(self):
        self.started = []
        self.release = asyncio.Event()

    async def convert(self, crate, rdi="", unpacked_size=0, memory_mb=0, corrections=()):
        self.started.append(crate)
        await asyncio.sleep(0)
        if crate.startswith(b"slow"):
            await self.release.wait()
        if crate == b"bug":
            raise KeyError("/a/path")
        if crate == b"bad":
            raise ConversionError("It is no ARC.")
        return content(crate.decode())


class FakeGit:
    def __init__(self):
        self.projects = {}
        self.heads = {}
        self.fault = None
        self.broken = {}
        self.described = []
        self.calls = 0

    def probe(self):
        self.calls += 1
        if self.fault:
            raise self.fault

    def expecting(self, arc_id):
        return nullcontext()

    def find(self, arc_id, remembered_id="", *, is_new=False):
        self.probe()
        if arc_id in self.broken:
            raise self.broken[arc_id]
        return self.projects.get(arc_id)

    def find_by_describing(self, labels, remembered_id):
        self.described.append(labels.arc_id)
        return self.projects.get(labels.arc_id)

    def create(self, labels):
        project = Project(f"url/{labels.arc_id}", "", labels.arc_id, archived=False)
        return self.projects.setdefault(labels.arc_id, project)

    def describe(self, project, labels):
        pass

    def has_other_visibility(self, project, rdi):
        return False

    def set_archived(self, project, archived):
        self.projects[project.id] = replace(project, archived=archived)

    def open(self, project):
        return _FakeRepository(self.heads, project.id)


class _FakeRepository:
    def __init__(self, heads, id):
        self._heads = heads
        self._id = id

    def head(self):
        return self._heads.get(self._id)

    def push(self, commit):
        if commit.parent != (self.head() and self.head().commit):
            raise BranchMovedError
        id = f"{commit.parent or ''}c"
        files = {path: blob.id for path, blob in commit.blobs.items()}
        self._heads[self._id] = Head(id, files, commit.trailers, id)
        return id
