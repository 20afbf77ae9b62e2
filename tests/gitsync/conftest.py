"""Both backends, wired as in the service.

`backend` and `any_gitlab` also run against a real GitLab if TEST_GITLAB_URL, TEST_GITLAB_TOKEN
and TEST_GITLAB_GROUP (and TEST_GITLAB_CA_FILE) are set. They leave their projects in that group.
"""

import os
import uuid

import pytest

from arcdock.gitsync.settings import GitsyncSettings
from arcdock.gitsync.sync.main import git_backend
from arcdock.gitsync.sync.use_cases.publish import Publisher
from tests.gitsync import samples
from tests.gitsync.clones import Clone, login
from tests.gitsync.gitlab_stand_in.server import running_gitlab

_REAL = {
    name.removeprefix("TEST_").lower(): value
    for name, value in os.environ.items()
    if name.startswith("TEST_GITLAB_")
}
_GITLABS = ["stand-in", *(["real"] if _REAL else [])]
_NO_GITLAB = dict.fromkeys(("gitlab_url", "gitlab_token", "gitlab_group", "gitlab_ca_file"))


class BackendUnderTest:
    """Its methods speak of one ARC, which no other test has."""

    def __init__(self, folder, **settings):
        self._folder = folder
        self.settings = GitsyncSettings(**_NO_GITLAB | settings, work_dir=folder / "work")
        self.projects, self.open, _ = git_backend(self.settings)
        self.publisher = Publisher(self.projects, self.open)
        self.identifier = f"wheat-{uuid.uuid4().hex[:8]}"
        self.arc_id = self.job().arc_id

    def job(self, revision=1, **fields):
        return samples.job(fields.pop("identifier", self.identifier), revision, **fields)

    def publish(self, revision=1, content=None, is_newest=lambda: True, after=None, **fields):
        """`after` is the report of which the store remembers the project and its head."""
        if after:
            fields |= {"project_id": after.project_id, "head": after.head}
        content = content or samples.content(f"revision {revision}")
        return self.publisher.publish(self.job(revision, **fields), content, is_newest)

    @property
    def project(self):
        return self.projects.find(self.arc_id)

    def head(self):
        return self.open(self.project).head()

    def clone(self):
        token = self.settings.gitlab_token
        env = login(token, self.settings.gitlab_ca_file) if token else None
        return Clone(self.project.git_address, self._folder, env)


@pytest.fixture
def gitlab(tmp_path):
    with running_gitlab(tmp_path / "gitlab") as server:
        yield server


@pytest.fixture
def connect(tmp_path, gitlab):
    """Gives a backend on the stand-in, with some settings changed."""
    usual = {name.removeprefix("ARCDOCK_").lower(): v for name, v in gitlab.settings.items()}
    return lambda **settings: BackendUnderTest(tmp_path, **usual | settings)


@pytest.fixture
def local(tmp_path):
    return BackendUnderTest(tmp_path, git_dir=tmp_path / "git")


@pytest.fixture(params=_GITLABS)
def any_gitlab(request, tmp_path):
    return _gitlab_of(request, tmp_path)


@pytest.fixture(params=["local", *_GITLABS])
def backend(request, tmp_path):
    if request.param == "local":
        return request.getfixturevalue("local")
    return _gitlab_of(request, tmp_path)


def _gitlab_of(request, tmp_path):
    if request.param == "real":
        return BackendUnderTest(tmp_path, **_REAL)
    return request.getfixturevalue("connect")()
