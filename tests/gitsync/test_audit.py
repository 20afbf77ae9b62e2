"""Audits and dry runs, on fakes."""

import pytest
from msgspec.structs import replace

from arcdock.git.errors import OutageError, TransientError, UnclearError
from arcdock.gitsync.audit.use_cases.audit import Auditor
from arcdock.gitsync.checks.use_cases import Checker
from arcdock.gitsync.sync.model import StoredArc
from arcdock.gitsync.sync.use_cases.backend import Backend
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.kernel.caller import OPERATOR, Caller
from arcdock.kernel.errors import ForbiddenError, InvalidError, UnknownRdiError
from arcdock.kernel.rdis import KnownRdis
from tests.gitsync.fakes import FakeConverter, FakeGit, FakeStore
from tests.gitsync.samples import WORKBOOK, content, job


class World:
    def __init__(self):
        self.store, self.git = FakeStore(), FakeGit()
        backend = Backend(self.git.probe, connections=2, retry_seconds=1)
        self._auditor = Auditor(self.store, self.git, self.git.open, backend, KnownRdis())

    def add(self, identifier="wheat", rdi="edal", **stored):
        """Git gets revision 2."""
        done = job(identifier, 2, rdi=rdi)
        Publisher(self.git, self.git.open).publish(done, content())
        arc = StoredArc(done.arc_id, rdi, identifier, 2, done.arc_hash, False, "SYNCED")
        self.store.arcs[done.arc_id] = replace(arc, **stored)
        return done.arc_id

    async def audit(self, caller=OPERATOR, **options):
        defaults = {"rdi": "", "repair": False, "page_size": None, "page_token": ""}
        return await self._auditor.audit(caller, **defaults | options)


@pytest.fixture
async def world():
    return World()


async def test_each_kind_of_difference_is_found(world):
    heads, projects = world.git.heads, world.git.projects
    world.add("sound")
    world.add("waiting", revision=3, sync_state="PENDING")
    del projects[world.add("MISSING")]
    del heads[world.add("EMPTIED")]
    world.add("BEHIND", revision=3)
    world.add("AHEAD", revision=1)
    world.add("AHEAD by content", arc_hash="other")
    world.add("NOT_ARCHIVED", deleted=True)
    world.git.set_archived(projects[world.add("ARCHIVED")], True)
    for name, change in {
        "EDITED": {"edited": frozenset([WORKBOOK])},
        "EMPTIED by a commit": {"files": {}},
        "BEHIND as the peer left it": {"trailers": None},
    }.items():
        arc_id = world.add(name)
        heads[arc_id] = replace(heads[arc_id], **change)

    page = await world.audit()
    assert (page.checked, page.pending, len(page.findings)) == (11, 1, 10)
    assert all(finding.kind == finding.identifier.split()[0] for finding in page.findings)
    assert world.store.repaired == []

    page = await world.audit(repair=True)
    assert world.store.repaired == [finding.arc_id for finding in page.findings]


async def test_one_repository_that_fails_is_a_finding_and_an_outage_is_not(world):
    world.add("sound")
    world.git.broken[world.add("forbidden")] = UnclearError("HTTP 403.")
    page = await world.audit()
    assert page.checked == 2
    assert [(one.kind, one.message) for one in page.findings] == [("UNREADABLE", "HTTP 403.")]

    world.git.fault = OutageError("Down.")
    with pytest.raises(TransientError):
        await world.audit()


async def test_only_a_sound_import_is_verified(world):
    sound = world.add("sound", sync_state="UNVERIFIED")
    world.add("old", revision=3, sync_state="UNVERIFIED")

    assert (await world.audit()).verified == 1
    assert [(r.arc_id, r.ticket, r.commit) for r in world.store.reports] == [(sound, 0, "c")]


async def test_an_upload_during_the_audit_is_no_finding(world):
    arc_id = world.add(revision=1)

    async def after_the_upload(_):
        return replace(world.store.arcs[arc_id], revision=2)

    world.store.get = after_the_upload
    page = await world.audit(repair=True)
    assert (page.findings, page.pending, world.store.repaired) == ([], 1, [])


async def test_pages_cover_the_callers_rdis_and_no_other(world):
    for rdi in "abc":
        for identifier in "123":
            world.add(identifier, rdi, revision=3)
    caller = Caller("client", frozenset("ac"))

    pages = [await world.audit(caller, page_size=2)]
    while token := pages[-1].next_page_token:
        pages.append(await world.audit(caller, page_size=2, page_token=token))
    assert "".join(finding.rdi for page in pages for finding in page.findings) == "aaaccc"

    with pytest.raises(ForbiddenError):
        await world.audit(caller, rdi="b")
    foreign = (await world.audit(rdi="b", page_size=1)).next_page_token
    with pytest.raises(InvalidError):
        await world.audit(caller, page_token=foreign)


async def test_a_dry_run_is_for_the_callers_own_rdis():
    checker = Checker(FakeStore(), FakeConverter(), KnownRdis(frozenset("ab")), workers=1)
    caller = Caller("client", frozenset("az"))

    good, bad = [await checker.check(caller, "a", crate) for crate in (b"good", b"bad")]
    assert (good.outcome, good.problems, good.adjustments) == ("new", (), ("A name was cut.",))
    assert [problem.msg for problem in bad.problems] == ["It is no ARC."]
    for rdi, refusal in (("b", ForbiddenError), ("z", UnknownRdiError)):
        with pytest.raises(refusal):
            await checker.check(caller, rdi, b"good")
