"""Backup and restore as docs/reliability.md describes them, with git left ahead of the store."""

import random
import shutil
import stat
import zipfile

import pytest

from arcdock.client.backups import BackupFile, DamagedBackupError
from arcdock.client.transport import Transport
from arcdock.kernel.ids import arc_id_of
from benchmarks.crates import generate
from tests.cli.conftest import Commands
from tests.crate.samples import crate_bytes
from tests.e2e.api import ok, upload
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
        self._data, self.folder = stack.path / "couchdb/data", stack.path / "backup"

    def back_up(self):
        # A compaction's files may vanish during the copy.
        shutil.copytree(self._data, self.folder, ignore=shutil.ignore_patterns("*.compact*"))

    def restore(self):
        services = self._stack.replicas("ingest", "harvest")
        for part in services:
            part.freeze()  # They do not even see CouchDB go away.
        self._stack["couchdb"].kill()
        shutil.rmtree(self._data)
        shutil.copytree(self.folder, self._data)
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


class Api:
    """`arcdock backup` and `arcdock restore`, while everything runs."""

    def __init__(self, stack):
        self.file, self.commands = stack.path / "backup.zip", Commands(stack.path, stack.url)
        if stack.tls_dir:
            own = stack.certificate("operator", "*")
            files = {"CERT": own.certificate, "KEY": own.key, "CACERT": stack.tls_dir / "ca.crt"}
            self.commands.env |= {f"ARCDOCK_{name}": str(file) for name, file in files.items()}

    def back_up(self):
        return self.commands("backup", self.file)

    def restore(self):
        return self.commands("restore", self.file, stdin="y\n")


@pytest.mark.parametrize(
    "method", [Files, Api, pytest.param(Replication, marks=pytest.mark.full_size)]
)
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

    def whole_audit():
        """Gitsync takes up to a second to connect again to an ingest that was restarted. And an
        ARC counts as pending if arcdock's own audit after the restore changes it meanwhile."""
        reply = client.post("/v3/audits", json={"rdi": rdi})
        return reply.is_success and not reply.json()["pending"] and reply.json()

    def audit():
        findings = wait_until(whole_audit)["findings"]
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


@pytest.fixture
def taken(own_stack, rdi):
    with own_stack.client() as client:
        api = Api(own_stack)
        api.arc = f"/v3/arcs/{ok(upload(client, rdi, crate_bytes()))['arc_id']}"
        api.said = api.back_up().output
    return api


def test_a_backup_is_private_and_has_any_database_of_this_installation(own_stack, taken):
    with own_stack.couch_client() as couch:
        for name in ("arcdock_novel", "arcdock_staging_arcs"):
            couch.put(f"/{name}").raise_for_status()
            documents = [{"_id": f"é/{n}", "format": 3, "data": n} for n in range(450)]
            couch.post(f"/{name}/_bulk_docs", json={"docs": documents}).raise_for_status()
    counts = taken.commands.json("backup", taken.file)["documents"]
    assert counts["novel"] == 450
    assert not {"staging_arcs", "restores"} & {*counts}
    assert stat.S_IMODE(taken.file.stat().st_mode) == 0o600
    assert "no later erasure reaches it" in taken.said


def test_a_backup_that_fails_leaves_the_earlier_one(own_stack, taken, monkeypatch):
    before, files = taken.file.read_bytes(), {*own_stack.path.iterdir()}
    write = zipfile.ZipFile.writestr

    def fill_the_disk(archive, name, data):
        if archive.namelist():
            raise OSError("No space left on device")
        write(archive, name, data)

    monkeypatch.setattr(zipfile.ZipFile, "writestr", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        taken.back_up()
    assert (taken.file.read_bytes(), {*own_stack.path.iterdir()}) == (before, files)


def test_a_page_that_was_cut_off_is_asked_for_again(taken, monkeypatch):
    request, cuts = Transport.request, [slice(None), slice(-5), slice(0)]

    def cut_off(*arguments, **options):
        reply = request(*arguments, **options)
        return reply[cuts.pop()] if cuts else reply

    monkeypatch.setattr(Transport, "request", cut_off)
    taken.back_up()
    assert (BackupFile.checked(taken.file).manifest.documents["arcs"] > 0, cuts) == (True, [])


def test_no_damage_to_a_backup_goes_unnoticed(taken, tmp_path):
    whole, damaged, chance = taken.file.read_bytes(), tmp_path / "damaged", random.Random(1)
    backup = BackupFile.checked(taken.file)
    pages, refused = [packed for packed, _ in backup.pages()], 0
    for _ in range(100):
        at = chance.randrange(len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        damaged.write_bytes(chance.choice([whole[:at], flipped]))
        try:
            read = BackupFile.checked(damaged)
        except DamagedBackupError:
            refused += 1
        else:  # A ZIP has bytes that say nothing of its content.
            assert (read.manifest, [page for page, _ in read.pages()]) == (backup.manifest, pages)
    assert refused > 50


def test_a_refused_restore_leaves_the_store_as_it_is(own_stack, taken, tmp_path):
    for answer in ("n\n", ""):
        asked = taken.commands("restore", taken.file, stdin=answer, code=2).output
        assert ("The store has" in asked, "add --yes" in asked) == (True, True)
    (cut := tmp_path / "cut").write_bytes(taken.file.read_bytes()[:-30])
    assert "is damaged" in taken.commands("restore", cut, "--yes", code=2).output
    with own_stack.client() as client:
        later = {"format": 99, "taken_at": "2027-01-01T00:00:00Z", "replace": True}
        assert "Upgrade arcdock" in client.post("/v3/restores", json=later).text
        counts = {"documents": {"arcs": 0}}
        assert client.post("/v3/restores/1/complete", json=counts).status_code == 409
        assert client.get("/v3/backup?page_token=x").status_code == 422
        ok(client.get(taken.arc))
