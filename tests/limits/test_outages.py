"""What clients are told while a part is down."""

import sys
import time

import psutil
import pytest

from benchmarks.crates import generate
from tests.gitsync.gitlab_stand_in.server import running_gitlab
from tests.limits import dying_replica
from tests.limits.support import NDJSON, open_harvest, post, record_of
from tests.support.stacks import running
from tests.support.waiting import wait_until

CRATE = generate("tiny", 0, identifier="wheat", one_line=True)


@pytest.fixture(scope="module")
def gitlab(tmp_path_factory):
    with running_gitlab(tmp_path_factory.mktemp("gitlab")) as server:
        yield server


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory, gitlab):
    waits = {"ARCDOCK_SWEEP_SECONDS": "0.3", "ARCDOCK_SYNC_RETRY_SECONDS": "0.02"}
    with running(tmp_path_factory.mktemp("outages"), settings=gitlab.settings | waits) as stack:
        yield stack


@pytest.fixture
def client(own_stack):
    wait_until(own_stack.is_healthy)
    with own_stack.client() as opened:
        yield opened


def assert_unavailable(reply):
    assert (reply.status_code, "retry-after" in reply.headers) == (503, True), reply.text


def assert_not_ready(client, part):
    """The first answer after the fault must already tell it: none is kept from before."""
    reply = client.get("/v3/readiness")
    assert (reply.status_code, reply.json()["services"][part]) == (503, False)


def is_synced(client, rdi):
    return record_of(client, rdi, "wheat").json()["sync"]["state"] == "SYNCED"


def test_without_couchdb_uploads_get_503_and_no_arc_is_forgotten(own_stack, client, rdi):
    assert post(client, "/v3/arcs", rdi, CRATE).json()["status"] == "created"
    harvest = open_harvest(client, rdi)
    own_stack["couchdb"].kill()
    try:
        assert_not_ready(client, "couchdb")
        assert client.get("/v3/liveness").status_code == 200
        for path in ("/v3/arcs", f"{harvest}/arcs", "/v3/checks"):
            assert_unavailable(post(client, path, rdi, CRATE))
        assert_unavailable(client.post(f"{harvest}/batch", content=CRATE, headers=NDJSON))
        assert_unavailable(record_of(client, rdi, "wheat"))
    finally:
        own_stack["couchdb"].start()
    wait_until(own_stack.is_ready)
    assert post(client, f"{harvest}/arcs", rdi, CRATE).json()["outcome"] == "unchanged"
    assert client.post(f"{harvest}/complete").json()["statistics"]["errors"] == 0


def test_readiness_sees_a_frozen_couchdb(own_stack, client):
    own_stack["couchdb"].freeze()
    try:
        assert_not_ready(client, "couchdb")
    finally:
        own_stack["couchdb"].thaw()


def test_without_ingest_uploads_get_503(own_stack, client, rdi):
    harvest = open_harvest(client, rdi)
    own_stack["ingest"].kill()
    try:
        assert_not_ready(client, "ingest")
        for path in ("/v3/arcs", f"{harvest}/arcs"):
            assert_unavailable(post(client, path, rdi, CRATE))
    finally:
        own_stack["ingest"].start()


@pytest.mark.parametrize("ending", ["killed", "cancelled"])
def test_a_reply_that_breaks_off_after_its_headers_is_a_503(own_stack, client, ending):
    ingest = own_stack["ingest"]
    usual = ingest.command
    ingest.kill()
    ingest.command = [sys.executable, dying_replica.__file__, ingest.address, ending]
    try:
        ingest.start()
        reply = client.get(f"/v3/arcs/{'0' * 64}/crate")
    finally:
        ingest.kill()
        ingest.command = usual
        ingest.start()
    assert_unavailable(reply)
    assert "etag" not in reply.headers


def test_without_nats_uploads_succeed_and_are_synced_later(own_stack, client, rdi):
    own_stack["nats"].kill()
    try:
        assert post(client, "/v3/arcs", rdi, CRATE).status_code == 200
        assert client.get("/v3/readiness").status_code == 200
        assert client.get("/v3/health").json()["services"]["nats"] is False
        assert not is_synced(client, rdi)
    finally:
        own_stack["nats"].start()
    wait_until(lambda: is_synced(client, rdi))


def test_without_gitlab_uploads_succeed_and_are_synced_later(gitlab, client, rdi):
    gitlab.outage = 503
    try:
        assert post(client, "/v3/arcs", rdi, CRATE).status_code == 200
        wait_until(lambda: client.get("/v3/health").json()["services"]["git"] is False)
        time.sleep(1)  # Longer than the longest pause between two tries.
        assert client.get("/v3/readiness").status_code == 200
        assert record_of(client, rdi, "wheat").json()["sync"]["state"] == "PENDING"
    finally:
        gitlab.outage = None
    wait_until(lambda: is_synced(client, rdi))


def test_on_a_full_work_disk_small_uploads_still_succeed(own_stack, client, rdi):
    ingest = psutil.Process(own_stack["ingest"].pid)
    usual = ingest.rlimit(psutil.RLIMIT_FSIZE)
    ingest.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    try:
        assert post(client, "/v3/arcs", rdi, CRATE).status_code == 200
        assert_unavailable(post(client, "/v3/arcs", rdi, CRATE + b" " * (1 << 20)))
        assert_unavailable(client.get(f"/v3/arcs?rdi={rdi}"))
        assert client.get("/v3/readiness").status_code == 200
    finally:
        ingest.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert len(client.get(f"/v3/arcs?rdi={rdi}").json()["arcs"]) == 1


def test_a_database_that_vanished_counts_as_a_restore(own_stack, client, rdi):
    assert post(client, "/v3/arcs", rdi, CRATE).status_code == 200
    wait_until(lambda: is_synced(client, rdi))
    with own_stack.couch_client() as couch:
        couch.delete("/arcdock_arcs").raise_for_status()
    wait_until(lambda: "store_restored" in client.get("/v3/status").text)
    assert post(client, "/v3/arcs", rdi, CRATE).status_code == 200
