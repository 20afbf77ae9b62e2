"""Backup and restore as docs/reliability.md describes them, with git left ahead of the store."""

import shutil

import pytest

from arcdock.kernel.ids import arc_id_of
from benchmarks.crates import generate
from tests.faults.checker import Repositories
from tests.limits.support import open_harvest, post, record_of
from tests.support.stacks import running
from tests.support.waiting import wait_until

# A report is stored before the harvest that names it, so it is copied after.
# Likewise a revision is archived before its ARC says so, and the feed follows the ARCs.
_DATABASES = ("harvests", "reports", "rejections", "changes", "arcs", "revisions", "jobs")
_IN_ORDER = [f"arcdock_{name}" for name in _DATABASES]
_NAMES = ("left", "resent", "repaired")


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    with running(tmp_path_factory.mktemp("restored")) as stack:
        yield stack


class Files:
    """Copies the data folder of a running CouchDB. The services run on during the restore."""

    def __init__(self, stack):
        self._stack = stack
        self._data, self._backup = stack.path / "couchdb/data", stack.path / "backup"

    def back_up(self):
        # A compaction's files may vanish during the copy.
        shutil.copytree(self._data, self._backup, ignore=shutil.ignore_patterns("*.compact*"))

    def restore(self):
        services = self._stack.replicas("ingest", "harvest")
        for part in services:
            part.freeze()  # They do not even see CouchDB go away.
        self._stack["couchdb"].kill()
        shutil.rmtree(self._data)
        shutil.copytree(self._backup, self._data)
        self._stack["couchdb"].start()
        for part in services:
            part.thaw()


class Replication:
    """The services are stopped for the restore, and keep their work folders."""

    def __init__(self, stack):
        self._stack = stack

    def back_up(self):
        with self._stack.couch_client() as couch:
            self._names = [name for name in _IN_ORDER if couch.get(f"/{name}").is_success]
        for name in self._names:
            self.replicate(name, f"backup_{name}")

    def restore(self):
        services = self._stack.replicas("harvest", "ingest")
        for part in services:
            part.stop()
        for name in self._names:
            with self._stack.couch_client() as couch:
                couch.delete(f"/{name}").raise_for_status()
            self.replicate(f"backup_{name}", name)
        for part in services:
            part.start(wait=False)

    def replicate(self, source, target):
        stack = self._stack
        url = stack.couchdb_url.replace("//", f"//{stack.couchdb_user}:{stack.couchdb_password}@")
        body = {"source": f"{url}/{source}", "target": f"{url}/{target}", "create_target": True}
        with stack.couch_client() as couch:
            assert couch.post("/_replicate", json=body).json()["ok"]


@pytest.mark.parametrize("method", [Files, pytest.param(Replication, marks=pytest.mark.full_size)])
def test_a_restored_store_rolls_no_repository_back(own_stack, rdi, method):
    git = Repositories(lambda arc_id: own_stack.git_dir / f"{arc_id}.git")
    ids = {name: arc_id_of(name, rdi) for name in _NAMES}

    def send(path, revision, *names):
        for name in names:
            crate = generate("tiny", 0, identifier=name, revision=revision)
            post(client, path, rdi, crate).raise_for_status()
        settle()

    def settle():
        wait_until(lambda: not client.get(f"/v3/arcs?rdi={rdi}&sync=PENDING").json()["arcs"])

    def night(revision, *names):
        harvest = open_harvest(client, rdi)
        send(f"{harvest}/arcs", revision, *names)
        client.post(f"{harvest}/complete").raise_for_status()
        return harvest

    def revisions_in_git(name):
        return list(git.log(arc_id_of(name, rdi)).values())

    def feed(after=""):
        return client.get("/v3/changes", params={"rdi": rdi, "after": after})

    def audit():
        findings = client.post("/v3/audits", json={"rdi": rdi}).json()["findings"]
        return {finding["identifier"]: finding["kind"] for finding in findings}

    with own_stack.client() as client:
        backed_up = night(0, *_NAMES)
        assert len(feed().json()["changes"]) == len(_NAMES)
        backup = method(own_stack)
        backup.back_up()
        night(1, *_NAMES, "forgotten")
        night(2, *_NAMES, "forgotten")
        assert len(client.get(f"/v3/harvests?rdi={rdi}").json()) == 3
        cursor = feed().json()["cursor"]
        backup.restore()
        wait_until(own_stack.is_healthy)

        # Lists come from the services' own indexes, which must have noticed.
        lists = [f"/v3/{name}?rdi={rdi}" for name in ("arcs", "harvests", "changes")]
        wait_until(lambda: all(client.get(path).is_success for path in lists))
        listed = client.get(f"/v3/arcs?rdi={rdi}").json()["arcs"]
        assert {arc["identifier"]: arc["revision"] for arc in listed} == dict.fromkeys(_NAMES, 1)
        assert len(client.get(f"/v3/harvests?rdi={rdi}").json()) == 1
        assert len(client.get(f"{backed_up}/arcs").json()["arcs"]) == len(_NAMES)
        assert feed(cursor).status_code == 410
        assert [change["revision"] for change in feed().json()["changes"]] == [1] * len(_NAMES)
        assert audit() == dict.fromkeys(_NAMES, "AHEAD")

        wait_until(lambda: client.post(f"/v3/arcs/{ids['left']}/sync").is_success)
        client.post(f"/v3/arcs/{ids['repaired']}/sync", json={"repair": True}).raise_for_status()
        send("/v3/arcs", 3, "resent", "forgotten")
        left = record_of(client, rdi, "left").json()["sync"]
        assert (left["state"], "restore" in left["error"]) == ("FAILED", True)
        assert revisions_in_git("left") == [1, 2, 3]
        assert revisions_in_git("resent") == revisions_in_git("repaired") == [1, 2, 3, 4]
        assert revisions_in_git("forgotten") == [1, 2, 3]
        assert audit() == {"left": "AHEAD"}
