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
from tests.deployment.manifests import EVERYTHING, ROOT, charted
from tests.deployment.podman import PlayedPod, Podman
from tests.deployment.sites import RDI, SERVICES, crate, prepared, synced
from tests.support.waiting import wait_until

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
        self.storage = ["--storage-driver", "vfs", "--root", folder / "storage"]
        self.command = ["buildah", *self.storage, "--runroot", folder / "run"]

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
    for program in ("buildah", "debootstrap", "catatonit", "netavark"):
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


def test_it_writes_the_gateways_configuration(buildah):
    options = [f"--env=ARCDOCK_{name.upper()}_ENDPOINTS={name}:50051" for name in SERVICES]
    words = ["python", "-m", "arcdock.gateway.main", "/var/lib/arcdock/envoy"]
    written = subprocess.check_output(buildah.running("arcdock", options, *words), text=True)
    assert written == "/var/lib/arcdock/envoy/envoy.json\n"


def test_the_charts_pods_carry_an_upload_to_git(buildah, tmp_path):
    """The three services run in the image. The stores and Envoy are this machine's programs."""
    values = EVERYTHING | {"image": {"repository": "localhost/arcdock", "tag": "latest"}}
    values |= {"ingest": {}, "oidc": {}, "catalog": {}, "sources": [], "privateCa": "private-ca"}
    manifests, private_ca = charted(values), {}
    manifests.append({"kind": "ConfigMap", "metadata": {"name": "private-ca"}, "data": private_ca})
    with (
        contextlib.closing(Podman(buildah.storage)) as podman,
        prepared(tmp_path, manifests) as site,
    ):
        _or_skip("podman cannot run a container here", *podman.trial("localhost/base"))
        private_ca["ca.crt"] = site.gitlab.ca_file.read_text()
        site.settings["ARCDOCK_GITLAB_CA_FILE"] = "/etc/arcdock/private-ca/ca.crt"
        site.pods |= {pod.name: PlayedPod(pod, podman) for pod in site.of(*SERVICES)}
        site.start()

        with site.client() as api:
            reply = api.post("/v3/arcs", json={"rdi": RDI, "arc": crate("wheat")})
            arc_id = reply.raise_for_status().json()["arc_id"]
            commit = synced(api, arc_id)["commit"]
            wait_until(lambda: arc_id in api.get("/v3/arcs?q=wheat").text, every=0.5)
            assert api.get("/ui/").is_success

        git = ["git", "--git-dir", site.gitlab.repository_of(arc_id)]
        assert b"isa.investigation.xlsx" in subprocess.check_output([*git, "ls-tree", commit])
        for pod in site.of(*SERVICES):
            assert pod.shell("id -u").stdout == "65532\n"
            assert "Read-only file system" in pod.shell("touch /opt/arcdock/x").stderr
            assert re.search(
                r"CapBnd:\s0+\n.*Seccomp:\s2", pod.shell("cat /proc/1/status").stdout, re.S
            )
        assert any(site["ingest-0"].path.glob("data/*.sqlite"))
