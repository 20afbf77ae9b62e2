"""Fixtures that run the real programs. Each starts on first use and is shared by the session,
so give each test an RDI (`rdi`) or a database prefix of its own, and break only your own stacks.
`make test` runs several sessions at once. Each takes whole files, in any order.

stack       Everything, no certificates. `.url`, `.client()` (httpx), `.git_dir`,
            `.channel("ingest")` (gRPC), `.target("ingest")`, `.couchdb_url`, `.couchdb_user`,
            `.couchdb_password`, `.nats_url`, `.nats_token`.
tls_stack   The same with certificates, and two replicas each of ingest and harvest.
            `.certificate(cn, *rdis)` for the gateway and `.internal_certificate(cn, *rdis)` for
            gRPC give `.certificate` and `.key` paths, to pass to `.client()` and `.channel()`.
couchdb     A stack that runs CouchDB alone; `.couch_settings()` has a fresh database prefix.
nats        A stack that runs NATS alone; `.nats_settings()`.
make_stack  `make_stack(tls=False, path=None, **StackOptions)` starts one for this test. Its parts
            (`stack["couchdb"]`, `stack["ingest-2"]`) can `stop`, `kill`, `crash`, `start`,
            `restart`, `freeze` and `thaw`. For a wider scope use tests.support.stacks.running.
rdi         An RDI name that no other test uses.

tests.support.waiting has `wait_until(condition)` and, for coroutines, `await eventually(...)`.
"""

import contextlib
import os
import uuid
from collections import Counter

import hypothesis
import pytest
from xdist.scheduler import LoadFileScheduling

from tests.support.sizes import FULL_SIZE
from tests.support.stacks import running

# Many container images set this, and then every part of every stack compiles its libraries anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Each session starts its own shared stacks, so more would mostly add starts and memory.
_MOST_SESSIONS = 6
# They take long, and have so few tests that they would start last and keep the others waiting.
_LONG_FILES = (
    "deployment/check_image.py",
    "formats/check_upgrade.py",
    "web/test_attention.py",
    "faults/test_runs.py",
    "limits/test_nights.py",
    "e2e/test_exact_harvests.py",
    "e2e/test_history.py",
    "e2e/test_published_client.py",
    "local/test_up.py",
    "formats/test_backup.py",
    "formats/test_formats.py",
    "catalog/test_catalog_route.py",
    "catalog/test_targets.py",
    "pull/test_model_source.py",
    "sources/test_model_command.py",
    "protocols/test_pulls.py",
    "benchmarks/test_landing_pages.py",
    "limits/test_large_uploads.py",
    "limits/test_outages.py",
    "access/test_record.py",
    "web/test_page.py",
    "web/test_check.py",
    "web/test_search.py",
    "web/test_history.py",
)

# A busy machine is no reason to fail.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait."""
    return min(os.cpu_count() + 1, _MOST_SESSIONS)


class _ByFile(LoadFileScheduling):
    """A file's own stack then starts once. So does the one that the page's files share."""

    def _split_scope(self, nodeid):
        file = super()._split_scope(nodeid)
        if file.endswith("check_restores.py"):  # Each of these starts a stack, and mostly waits.
            return nodeid
        has_own_stack = file.endswith(("test_attention.py", "test_openapi.py"))
        return "web" if file.startswith("tests/web/") and not has_own_stack else file


def pytest_xdist_make_scheduler(config, log):
    return _ByFile(config, log)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Long files first, then the others by their number of tests: the sessions end together."""
    for item in items:
        if item.get_closest_marker("full_size"):
            item.add_marker(pytest.mark.skipif(not FULL_SIZE, reason="`make full-size` runs it"))
            item.add_marker(pytest.mark.timeout(1200))
    counts = Counter(item.path for item in items)
    items.sort(key=lambda item: (not str(item.path).endswith(_LONG_FILES), -counts[item.path]))


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with running(tmp_path_factory.mktemp("stack"), sync_workers=2) as started:
        yield started


@pytest.fixture(scope="session")
def tls_stack(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls-stack")
    with running(path, tls=True, replicas=2, sync_workers=1) as started:
        yield started


@pytest.fixture(scope="session")
def couchdb(tmp_path_factory):
    with running(tmp_path_factory.mktemp("couchdb"), only=["couchdb"]) as started:
        yield started


@pytest.fixture(scope="session")
def nats(tmp_path_factory):
    with running(tmp_path_factory.mktemp("nats"), only=["nats"]) as started:
        yield started


@pytest.fixture
def make_stack(tmp_path_factory):
    with contextlib.ExitStack() as stacks:

        def make(path=None, **options):
            return stacks.enter_context(running(path or tmp_path_factory.mktemp("own"), **options))

        yield make


@pytest.fixture
def rdi():
    return f"rdi-{uuid.uuid4().hex[:12]}"
