"""Every release opens what each earlier one stored."""

import json
from operator import itemgetter

import pytest

from arcdock.local.stack import KINDS
from arcdock.store.documents import FORMAT
from arcdock.v1 import access_pb2, access_pb2_grpc
from tests.formats.record import DATABASES, FOLDER
from tests.limits.support import post
from tests.support.stacks import running
from tests.support.waiting import wait_until


@pytest.fixture(
    scope="module", params=sorted(FOLDER.glob("format-*.json")), ids=lambda file: file.stem
)
def recorded(request):
    return json.loads(request.param.read_text())


@pytest.fixture(scope="module")
def old_stack(recorded, tmp_path_factory):
    # The recorded harvest that still runs must not be found idle, however old it is.
    settings = {"ARCDOCK_HARVEST_IDLE_HOURS": "1000000", "ARCDOCK_SWEEP_SECONDS": "0.3"}
    with running(tmp_path_factory.mktemp("old"), only=["couchdb"], settings=settings) as stack:
        with stack.couch_client() as couch:
            for name, documents in recorded["databases"].items():
                couch.put(f"/{name}").raise_for_status()
                body = {"docs": documents, "new_edits": False}
                assert couch.post(f"/{name}/_bulk_docs", json=body).json() == []
        for kind in set(KINDS) - {"gitsync"}:
            stack[kind].start(wait=False)
        wait_until(stack.is_ready)
        yield stack


def test_todays_format_is_recorded():
    assert (FOLDER / f"format-{FORMAT}.json").exists(), "Run: python -m tests.formats.record"


def within(old, new):
    """`new` without the fields that a later release has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        if new.get("state") == "PENDING" and "No gitsync" in (new.get("error") or ""):
            new = new | {"error": None}  # It is not stored, and shows after a few seconds.
        return {key: within(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


def test_the_api_answers_as_it_did(recorded, old_stack):
    assert all(recorded["databases"][name] for name in DATABASES)
    with old_stack.client() as client:
        for path, old in recorded["answers"].items():
            new = client.get(path).json()
            if path == "/v3/changes":  # Neither a cursor's form nor a page's order is promised.
                assert client.get(path, params={"after": old["cursor"]}).json()["changes"] == []
                old, new = (sorted(one["changes"], key=itemgetter("arc_id")) for one in (old, new))
            if old and "dataset" in old and old["dataset"]:
                # Format 2's release wrongly listed "./" and the ARC's own identifier among these.
                others = old["dataset"]["other_identifiers"]
                others[:] = [one for one in others if one not in ("./", old["identifier"])]
                for lacks in (old["dataset"]["lacks"], new["dataset"]["lacks"]):
                    lacks[:] = [one for one in lacks if one not in ("subject", "url", "catalog")]
            assert within(old, new) == old, path


def test_what_was_revoked_stays_so(recorded, old_stack):
    stored = recorded["databases"].get("arcdock_revocations", [])
    with old_stack.channel("ingest") as channel:
        ingest = access_pb2_grpc.AccessInternalServiceStub(channel)
        listed = ingest.ListRevoked(access_pb2.ListRevokedRequest()).fingerprints
    assert list(listed) == [one for doc in stored for one in doc["data"]["fingerprints"]]
    assert listed or "/v3/actions" not in recorded["answers"]


def test_work_goes_on_where_it_stopped(recorded, old_stack):
    answers = recorded["answers"]
    [running_harvest] = (found for found in answers["/v3/harvests"] if found["status"] == "RUNNING")
    with old_stack.client() as client:
        for arc in answers["/v3/arcs"]["arcs"]:
            crate = json.dumps(answers[f"/v3/arcs/{arc['arc_id']}/crate"]).encode()
            assert post(client, "/v3/arcs", arc["rdi"], crate).json()["outcome"] == "unchanged"
        ended = client.post(f"/v3/harvests/{running_harvest['harvest_id']}/complete").json()
        assert (ended["statistics"]["arcs_new"], ended["statistics"]["errors"]) == (1, 1)
        assert client.get("/v3/arcs?sync=PENDING").json()["arcs"]
        old_stack["gitsync"].start()
        wait_until(lambda: not client.get("/v3/arcs?sync=PENDING").json()["arcs"])
        assert client.get("/v3/arcs?q=pending").json()["arcs"][0]["sync"]["state"] == "SYNCED"
    assert "cannot be read" not in old_stack["harvest"].log.read_text()


def test_a_later_format_is_neither_read_nor_overwritten(recorded, old_stack):
    arc = recorded["answers"]["/v3/arcs"]["arcs"][0]
    crate = json.dumps(recorded["answers"][f"/v3/arcs/{arc['arc_id']}/crate"]).encode()
    with old_stack.client() as client, old_stack.couch_client() as couch:
        path = f"/arcdock_arcs/{arc['arc_id']}"

        def store_in_a_later_format():
            later = couch.get(path).json() | {"format": FORMAT + 1}
            return couch.put(path, json=later).json().get("rev")

        # The report of a sync can come between the read and the write, which then conflicts.
        rev = wait_until(store_in_a_later_format)
        assert client.get(f"/v3/arcs/{arc['arc_id']}").status_code == 500
        assert post(client, "/v3/arcs", arc["rdi"], crate).status_code == 500
        assert couch.get(path).json()["_rev"] == rev
        assert arc["arc_id"] not in client.get("/v3/arcs").raise_for_status().text
