"""`make gitea`: what every backend must do, against a real git server.

Gitea has no GitLab API, so these tests make its repositories. All that speaks git is arcdock's.
"""

import contextlib
import os
import secrets
import subprocess
import threading

import httpx
import pytest

from arcdock.git.errors import CredentialsError
from arcdock.gitsync.sync.model import Project
from arcdock.gitsync.sync.use_cases.publish import Publisher
from arcdock.local.part import Part
from arcdock.local.ports import HOST, Ports, answers_ok
from tests.gitsync.conftest import BackendUnderTest
from tests.gitsync.test_repositories import *  # noqa: F403
from tests.support.programs import installed

_OWNER = "arcs"
_SETTINGS = """\
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


class Gitea:
    """Stands where GitLab's projects do."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self._creating = threading.Lock()
        headers = {"Authorization": f"token {token}"}
        self.api = httpx.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False
        )

    def find(self, arc_id, remembered_id="", *, is_new=False):
        if self.api.get(f"/repos/{_OWNER}/{arc_id}").status_code == 404:
            return None
        return Project(f"{self.url}/{_OWNER}/{arc_id}", f"{self.url}/{_OWNER}/{arc_id}.git")

    def create(self, labels):
        with self._creating:
            if not self.find(labels.arc_id):
                fields = {"name": labels.arc_id, "private": True, "default_branch": "main"}
                self.api.post("/user/repos", json=fields).raise_for_status()
        return self.find(labels.arc_id)

    def describe(self, project, labels):
        """Names and topics are GitLab's."""

    def has_other_visibility(self, project, rdi):
        return False

    def protect(self, arc_id):
        rule = {"rule_name": "main", "enable_push": False}
        self.api.post(f"/repos/{_OWNER}/{arc_id}/branch_protections", json=rule).raise_for_status()


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    try:
        programs = installed("gitea", "1.25")
    except subprocess.CalledProcessError:
        pytest.skip("Gitea cannot be installed from conda-forge here")
    folder = tmp_path_factory.mktemp("gitea")
    command = [programs / "gitea", "--work-path", folder, "--config", folder / "app.ini"]
    variables = {"HOME": str(folder), "PATH": f"{programs}:{os.environ['PATH']}"}

    def manage(*words):
        return subprocess.check_output([*command, *words], env=os.environ | variables, text=True)

    with contextlib.closing(Ports()) as ports:
        port = ports.reserve()
        (folder / "app.ini").write_text(_SETTINGS.format(host=HOST, port=port))
        manage("migrate")
        user = ["--username", _OWNER, "--email", "arcs@example.org"]
        manage("admin", "user", "create", *user, "--password", secrets.token_hex())
        token = manage("admin", "user", "generate-access-token", *user[:2], "--raw").split()[-1]
        server = Part("gitea", [*command, "web"], port=port, logs=folder, environment=variables)
        try:
            server.start()
            server.wait_until(lambda: answers_ok(port, "/api/healthz"))
            started = Gitea(f"http://{server.address}", token)
            with started.api:
                yield started
        finally:
            server.kill()


def connected(gitea, folder, token):
    found = BackendUnderTest(folder, gitlab_url=gitea.url, gitlab_token=token, gitlab_group=_OWNER)
    found.projects, found.publisher = gitea, Publisher(gitea, found.open)
    return found


@pytest.fixture
def backend(gitea, tmp_path):
    return connected(gitea, tmp_path, gitea.token)


def test_a_protected_branch_declines_the_push_and_says_so(backend, gitea):
    first = backend.publish(1)
    gitea.protect(backend.arc_id)
    assert "protected branch" in backend.publish(2).error
    assert backend.head().commit == first.commit


def test_a_wrong_token_is_called_so(gitea, tmp_path):
    with pytest.raises(CredentialsError):
        connected(gitea, tmp_path, "wrong").publish(1)
