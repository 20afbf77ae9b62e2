"""`make image`: builds the Dockerfile with buildah, and runs what it gives.

No image registry is asked. The base is a stand-in: the same Debian release, with Debian's Python.
"""

import contextlib
import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports
from tests.deployment.manifests import ROOT

pytestmark = pytest.mark.timeout(900)
_CA_BUNDLE = "etc/ssl/certs/ca-certificates.crt"
# The image's own user, one as OpenShift assigns them, and one with no tie to the image.
_OWN, _ASSIGNED, _STRANGER = [], ["--user", "123456:0"], ["--user", "4242:4242"]


def _or_skip(what, *command):
    """For what depends on the machine, and not on arcdock."""
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"{what}: {(done.stderr or done.stdout).strip()[-300:]}")


class Buildah:
    """Keeps all that it makes in one folder."""

    def __init__(self, folder):
        self.command = ["buildah", "--storage-driver", "vfs"]
        self.command += ["--root", folder / "storage", "--runroot", folder / "run"]

    def __call__(self, *words):
        return subprocess.check_output([*self.command, *words], text=True)

    def running(self, container, options, *words):
        return [*self.command, "run", "--isolation", "chroot", *options, container, "--", *words]


def _make_base(buildah, folder):
    [release] = re.findall(r"^FROM python:\S+-slim-(\w+)", (ROOT / "Dockerfile").read_text(), re.M)
    packages = "--include=ca-certificates,python-is-python3,python3-venv"
    debootstrap = shutil.which("debootstrap") or "/usr/sbin/debootstrap"
    _or_skip("debootstrap fails", debootstrap, "--variant=minbase", packages, release, folder)
    # pip must trust what this machine trusts.
    shutil.copyfile(
        ssl.get_default_verify_paths().cafile or Path("/", _CA_BUNDLE), folder / _CA_BUNDLE
    )
    _or_skip("buildah cannot work here", *buildah.command, "from", "--name", "base", "scratch")
    buildah("add", "--quiet", "base", folder, "/")
    buildah("config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "base")
    _or_skip("buildah cannot run a command here", *buildah.running("base", [], "true"))
    buildah("commit", "--quiet", "--rm", "base", "localhost/base")


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """With the container "arcdock", made from the image."""
    if os.geteuid():
        pytest.skip("building the image needs root")
    for program in ("buildah", "debootstrap"):
        _or_skip(f"{program} cannot be installed", ROOT / "scripts/apt-install.sh", program)
    folder = tmp_path_factory.mktemp("image")
    buildah = Buildah(folder)
    _make_base(buildah, folder / "base")
    offline = ["--isolation", "chroot", "--pull-never", "--from", "localhost/base"]
    buildah("bud", *offline, "--tag", "localhost/arcdock", ROOT)
    buildah("from", "--pull-never", "--name", "arcdock", "localhost/arcdock")
    yield buildah
    shutil.rmtree(folder)


@pytest.mark.parametrize("user", [_OWN, _ASSIGNED, _STRANGER], ids=["own", "assigned", "stranger"])
def test_it_converts_crates_as_any_user(buildah, user):
    crates = ["--volume", f"{ROOT}/examples/crates:/crates:ro"]
    command = buildah.running("arcdock", user + crates, "arcdock", "check", "/crates")
    count = len(list(ROOT.glob("examples/crates/*.json")))
    assert f"{count} sound" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("user", [_OWN, _ASSIGNED], ids=["own", "assigned"])
def test_a_service_starts_and_keeps_its_index(buildah, couchdb, user, tmp_path):
    with contextlib.closing(Ports()) as ports:
        port, store = ports.reserve(), couchdb.couch_settings()
        settings = {
            "PORT": port,
            "COUCHDB_URL": couchdb.couchdb_url,
            "COUCHDB_PASSWORD": couchdb.couchdb_password,
            "COUCHDB_PREFIX": store.couchdb_prefix,
            "NATS_URLS": f"nats://{HOST}:{ports.reserve()}",
        }
        options = user + [f"--env=ARCDOCK_{name}={value}" for name, value in settings.items()]
        command = buildah.running("arcdock", options, "arcdock", "serve", "ingest")
        work = Path(buildah("mount", "arcdock").strip(), "var/lib/arcdock")
        service = Part("ingest", command, port=port, logs=tmp_path)
        try:
            service.start()
            service.wait_until(lambda: any(work.glob(f"{store.couchdb_prefix}*.sqlite")))
        finally:
            service.stop()
