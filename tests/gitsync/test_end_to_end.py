"""From an upload into git, on the real stack."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from arcdock.cli.main import app
from arcdock.client.api import Client
from arcdock.convert.result import CONVERTER_VERSION, CRATE_PATH
from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import gitsync_pb2, gitsync_pb2_grpc
from tests.gitsync.clones import Clone, git
from tests.gitsync.conftest import BackendUnderTest
from tests.gitsync.gitlab_stand_in.rest import GROUP_ID
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.gitsync.samples import START, WORKBOOK, crate, encoded
from tests.support.stacks import running
from tests.support.waiting import wait_until

SHARED = Path(__file__).resolve().parents[3] / "shared"
MEMORY_MB = 150


def runaway(count=1_000_000):
    """Each number takes 180 bytes once indented, so a million take more than MEMORY_MB."""
    nested = [0] * count
    for _ in range(90):
        nested = [nested]
    return crate("runaway") | {"notes": nested}


class Site:
    def __init__(self, stack, gitlab=None):
        self.stack, self.gitlab = stack, gitlab
        self.client = stack.client()

    def upload(self, rdi, data):
        data = data if isinstance(data, bytes) else encoded(data)
        body = b'{"rdi": "%s", "arc": %s}' % (rdi.encode(), data)
        reply = self.client.post(
            "/v3/arcs", content=body, headers={"content-type": "application/json"}
        )
        return reply.raise_for_status().json()["arc_id"]

    def sync_of(self, arc_id):
        return self.client.get(f"/v3/arcs/{arc_id}").json()["sync"]

    def settled(self, arc_id):
        wait_until(lambda: self.sync_of(arc_id)["state"] != "PENDING")
        return self.sync_of(arc_id)

    def waiting(self, arc_id, cause):
        def sync_if_explained():
            sync = self.sync_of(arc_id)
            return cause in (sync["error"] or "") and sync

        sync = wait_until(sync_if_explained, timeout=30)
        assert sync["state"] == "PENDING"
        return sync

    def repository(self, arc_id):
        if self.gitlab:
            return self.gitlab.repository_of(arc_id)
        return self.stack.git_dir / f"{arc_id}.git"

    def audit(self, rdi, **options):
        page = self.client.post("/v3/audits", json={"rdi": rdi, **options}).raise_for_status()
        return {finding["identifier"]: finding["kind"] for finding in page.json()["findings"]}

    def git_is_healthy(self):
        return self.client.get("/v3/health").json()["services"]["git"]


@pytest.fixture(scope="module")
def on_disk(stack):
    return Site(stack)


@pytest.fixture(scope="module")
def on_gitlab(tmp_path_factory):
    with running_gitlab(tmp_path_factory.mktemp("gitlab")) as gitlab:
        settings = gitlab.settings | {
            "ARCDOCK_SYNC_RETRY_SECONDS": "0.1",
            "ARCDOCK_SWEEP_SECONDS": "0.5",
            "ARCDOCK_LOG_LEVEL": "debug",
            "ARCDOCK_CONVERSION_MEMORY_MB": str(MEMORY_MB),
        }
        with running(tmp_path_factory.mktemp("stack"), settings=settings) as stack:
            yield Site(stack, gitlab)


@pytest.fixture(params=["on_disk", "on_gitlab"])
def site(request):
    return request.getfixturevalue(request.param)


def test_each_change_and_nothing_else_makes_a_commit(site, rdi):
    for name in ("A", "A", "B", "A"):
        arc_id = site.upload(f"{rdi}.de", crate("wheat", name))
        sync = site.settled(arc_id)
    site.client.post(f"/v3/arcs/{arc_id}/sync").raise_for_status()

    assert site.settled(arc_id) == sync
    assert (sync["state"], sync["revision"], sync["converter"]) == ("SYNCED", 3, CONVERTER_VERSION)
    repository = site.repository(arc_id)
    assert git(repository, "rev-list", "main").split()[0] == sync["commit"]
    subjects = git(repository, "log", "--format=%s").splitlines()
    assert subjects == ["Update name", "Update name", f"Add wheat from {rdi}.de"]
    assert json.loads(git(repository, "show", f"main:{CRATE_PATH}")) == crate("wheat", "A")


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
def test_every_shared_crate_reaches_git(site, rdi):
    files = [*(SHARED / "cases").glob("*.json"), *(SHARED / "corpus/syncs").glob("*.json")]
    assert files
    sent = {file: site.upload(f"{rdi}-{n}", file.read_bytes()) for n, file in enumerate(files)}

    for file, arc_id in sent.items():
        sync = site.settled(arc_id)
        assert (file.name, sync["state"], sync["error"]) == (file.name, "SYNCED", None)
        listed = git(site.repository(arc_id), "ls-tree", "--name-only", sync["commit"])
        assert {WORKBOOK, CRATE_PATH} <= set(listed.splitlines())
        assert git(site.repository(arc_id), "fsck", "--strict") == ""


def test_an_audit_finds_and_repairs(site, rdi, tmp_path):
    kinds = {kind: kind for kind in ("MISSING", "EMPTIED", "BEHIND", "EDITED")}
    for name in ("first", "second"):
        ids = {kind: site.upload(rdi, crate(kind, name)) for kind in (*kinds, "sound")}
        assert {site.settled(arc_id)["state"] for arc_id in ids.values()} == {"SYNCED"}
    if site.gitlab:
        site.gitlab.rest.delete(site.gitlab.project_of(ids["MISSING"]))
    else:
        shutil.rmtree(site.repository(ids["MISSING"]))
    git(site.repository(ids["EMPTIED"]), "update-ref", "-d", "refs/heads/main")
    git(site.repository(ids["BEHIND"]), "update-ref", "refs/heads/main", "main~")
    Clone(site.repository(ids["EDITED"]), tmp_path).commit({WORKBOOK: b"edited"}).push()
    Clone(site.repository(ids["sound"]), tmp_path).commit({"data.csv": b"1"}).push()

    assert site.audit(rdi) == site.audit(rdi, repair=True) == kinds
    assert {site.settled(arc_id)["state"] for arc_id in ids.values()} == {"SYNCED"}
    assert site.audit(rdi) == {}


def test_an_audit_lists_the_repositories_of_no_arc(site, rdi):
    owned, lost = site.upload(rdi, crate("10.1/owned")), arc_id_of("lost", rdi)
    site.settled(owned)
    if site.gitlab:
        site.gitlab.rest.move(site.gitlab.project_of(owned), path=rdi)
        fields = {"name": rdi, "path": lost, "namespace_id": GROUP_ID}
        assert site.gitlab.rest.answer("POST", "projects", fields)[0] == 201
    else:
        shutil.copytree(site.repository(owned), site.repository(lost))

    with Client(site.stack.url) as client:
        orphans = {orphan.name: orphan.url for orphan in client.orphans()}
    assert orphans.keys() & {owned, rdi, lost} == {lost}
    # The stack is shared, so other ARCs may differ from git.
    assert orphans[lost] in CliRunner().invoke(app, ["audit", "--url", site.stack.url]).stdout
    assert site.client.get("/v3/orphans?page_token=x").status_code == 422


def test_git_ahead_of_the_store_fails_visibly_until_repaired(on_disk, rdi):
    arc_id = on_disk.upload(rdi, crate("wheat"))
    on_disk.settled(arc_id)
    for name in "ABC":
        on_disk.settled(later := on_disk.upload(rdi, crate("later", name)))
    shutil.rmtree(on_disk.repository(arc_id))
    shutil.copytree(on_disk.repository(later), on_disk.repository(arc_id))

    on_disk.client.post(f"/v3/arcs/{arc_id}/sync").raise_for_status()
    assert "holds revision 3" in on_disk.settled(arc_id)["error"]
    assert on_disk.audit(rdi, repair=True) == {"wheat": "AHEAD"}
    sync = on_disk.settled(arc_id)
    assert (sync["state"], sync["revision"]) == ("SYNCED", 4)


def test_the_dry_run_agrees_with_the_real_run_and_writes_nothing(on_gitlab, rdi):
    for document, state in ((crate("10.1/ä"), "SYNCED"), (runaway(), "FAILED")):
        body = {"rdi": rdi, "arc": document}
        check = on_gitlab.client.post("/v3/checks", json=body).json()
        assert check["outcome"] == "new"
        assert on_gitlab.client.get(f"/v3/arcs/{check['arc_id']}").status_code == 404

        sync = on_gitlab.settled(on_gitlab.upload(rdi, document))
        assert (sync["state"], sync["adjustments"]) == (state, check["adjustments"])
        assert [problem["msg"] for problem in check["problems"]] == [sync["error"]] * (
            state == "FAILED"
        )
        assert on_gitlab.client.post("/v3/checks", json=body).json()["outcome"] == "unchanged"


@pytest.mark.parametrize("body", [{"rdi": "a"}, {"arc": {}}, {"rdi": "a", "arc": {"@graph": [1]}}])
def test_the_dry_run_refuses_what_an_upload_refuses(on_disk, body):
    check, upload = (on_disk.client.post(route, json=body) for route in ("/v3/checks", "/v3/arcs"))
    assert (check.status_code, check.json()) == (422, upload.json())


@pytest.mark.parametrize(
    "body", [{"page_size": 0}, {"page_token": "?"}, {"repair": "no"}, {"rdi": "a/b"}, []]
)
def test_a_bad_audit_request_is_refused(on_disk, body):
    assert on_disk.client.post("/v3/audits", json=body).status_code == 422


def test_the_typed_methods(on_disk, rdi):
    with on_disk.stack.channel("gitsync") as channel:
        stub = gitsync_pb2_grpc.GitsyncServiceStub(channel)
        check = stub.CheckArc(gitsync_pb2.CheckArcRequest(rdi=rdi, crate=encoded(crate("a"))))
        assert WORKBOOK in check.files
        on_disk.settled(on_disk.upload(rdi, crate("a")))
        assert stub.AuditArcs(gitsync_pb2.AuditArcsRequest(rdi=rdi)).checked == 1
    assert on_disk.client.get("/v3/converter").json() == {"version": CONVERTER_VERSION}


@pytest.mark.parametrize(
    ("switch", "broken", "cause"), [("outage", 503, "HTTP 503"), ("token", "another", "token")]
)
def test_syncs_pause_and_resume(on_gitlab, rdi, switch, broken, cause):
    gitlab = on_gitlab.gitlab
    token, working = gitlab.token, getattr(gitlab, switch)
    setattr(gitlab, switch, broken)
    try:
        ids = [on_gitlab.upload(rdi, crate(str(number))) for number in range(8)]
        wait_until(lambda: not on_gitlab.git_is_healthy())
        for arc_id in ids:
            sync = on_gitlab.waiting(arc_id, cause)
            assert sync["attempts"] and sync["next_attempt"]
        assert on_gitlab.client.post("/v3/checks", json={"rdi": rdi, "arc": crate("a")}).is_success
    finally:
        setattr(gitlab, switch, working)

    assert {on_gitlab.settled(arc_id)["state"] for arc_id in ids} == {"SYNCED"}
    wait_until(on_gitlab.git_is_healthy)
    logs = "".join(log.read_text() for log in (on_gitlab.stack.path / "logs").glob("gitsync*"))
    assert "Syncs pause" in logs
    assert token not in logs


@pytest.mark.parametrize("status", [403, 503])
def test_a_repository_that_fails_says_why_and_pauses_no_other(on_gitlab, rdi, status):
    broken = on_gitlab.gitlab.broken
    broken[arc_id_of("broken", rdi)] = status
    arc_id = on_gitlab.upload(rdi, crate("broken"))
    try:
        assert on_gitlab.waiting(arc_id, f"HTTP {status}")["next_attempt"]
        wait_until(lambda: on_gitlab.sync_of(arc_id)["attempts"] > 2)
        assert on_gitlab.git_is_healthy()
        assert on_gitlab.settled(on_gitlab.upload(rdi, crate("sound")))["state"] == "SYNCED"
    finally:
        broken.clear()
    sync = on_gitlab.settled(arc_id)
    assert (sync["state"], sync["error"], sync["attempts"]) == ("SYNCED", None, 0)


def test_an_upgrade_commits_only_where_the_files_differ(on_gitlab, rdi, tmp_path):
    before = {name: on_gitlab.settled(on_gitlab.upload(rdi, crate(name))) for name in "ab"}
    edited = on_gitlab.repository(arc_id_of("b", rdi))
    Clone(edited, tmp_path).commit({WORKBOOK: b"other"}).push()

    query = {"rdi": rdi, "converter_below": CONVERTER_VERSION + 1}
    assert on_gitlab.client.post("/v3/syncs", json=query).json()["scheduled"] == 2
    after = {name: on_gitlab.settled(arc_id_of(name, rdi)) for name in "ab"}
    assert after["a"] == before["a"]
    assert after["b"]["commit"] == git(edited, "rev-parse", "main") != before["b"]["commit"]


def test_what_a_killed_gitsync_held_comes_back(on_gitlab, rdi):
    gitlab = on_gitlab.gitlab
    gitlab.outage = "silence"
    try:
        gitlab.requests.clear()
        arc_id = on_gitlab.upload(rdi, crate("wheat"))
        wait_until(lambda: "POST /api/graphql" in gitlab.requests)
        on_gitlab.stack["gitsync"].kill()
    finally:
        gitlab.outage = None
    on_gitlab.stack["gitsync"].start()
    assert on_gitlab.settled(arc_id)["state"] == "SYNCED"


def test_syncs_survive_nats_losing_everything(on_gitlab, rdi):
    on_gitlab.settled(on_gitlab.upload(rdi, crate("before")))
    nats = on_gitlab.stack["nats"]
    nats.kill()
    during = on_gitlab.upload(rdi, crate("during"))
    on_gitlab.waiting(during, "NATS")
    [store] = on_gitlab.stack.path.glob("**/jetstream")
    shutil.rmtree(store)
    nats.start()

    assert on_gitlab.settled(during)["state"] == "SYNCED"


def test_an_audit_verifies_an_import_whose_repository_is_sound(on_disk, rdi, tmp_path):
    past = {"status": "ACTIVE", "first_seen": START.isoformat(), "last_seen": START.isoformat()}
    records = [{"rdi": rdi, "arc": crate(name), "metadata": past} for name in ("kept", "lost")]
    on_disk.client.post("/v3/imports/arcs", json={"arcs": records}).raise_for_status()
    kept, lost = (arc_id_of(name, rdi) for name in ("kept", "lost"))
    arc_hash = on_disk.client.get(f"/v3/arcs/{kept}").json()["metadata"]["arc_hash"]
    earlier = BackendUnderTest(tmp_path, git_dir=on_disk.stack.git_dir)
    commit = earlier.publish(1, identifier="kept", rdi=rdi, arc_hash=arc_hash).commit

    assert on_disk.audit(rdi) == {"lost": "MISSING"}
    assert (on_disk.sync_of(kept)["state"], on_disk.sync_of(kept)["commit"]) == ("SYNCED", commit)
    assert on_disk.sync_of(lost)["state"] == "UNVERIFIED"


def test_each_route_asks_for_the_callers_certificate(tls_stack, rdi):
    anonymous, own = tls_stack.client(), tls_stack.client(tls_stack.certificate("client", rdi))
    assert anonymous.get("/v3/converter").status_code == 401
    for route in ("/v3/checks", "/v3/audits"):
        body = {"rdi": rdi, "arc": crate("a")}
        assert anonymous.post(route, json=body).status_code == 401
        assert own.post(route, json=body | {"rdi": "other"}).status_code == 403
        assert own.post(route, json=body).status_code == 200
