"""Revisions, reverts, the change feed and erasure, through the gateway and on the real stores."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import harvest_pb2, harvest_pb2_grpc, history_pb2_grpc, ingest_pb2
from benchmarks.crates import generate
from tests.crate.samples import crate_bytes
from tests.e2e.api import batch, git, ok, open_harvest, rows, settled, submit, upload
from tests.support.files import files_with
from tests.support.waiting import wait_until

FOLLOWER = Path(__file__).parents[2] / "examples/follow_changes.py"


def night(client, rdi, crates, **fields):
    harvest = open_harvest(client, rdi, **fields)
    batch(client, harvest, crates)
    ok(client.post(f"{harvest}/complete"))
    return harvest


def follow(client, rdi, after="", size=2):
    changes = []
    while True:
        page = ok(client.get("/v3/changes", params={"rdi": rdi, "after": after, "page_size": size}))
        changes += [(one["identifier"], one["status"], one["revision"]) for one in page["changes"]]
        after = page["cursor"]
        if not page["changes"]:
            return sorted(changes), after


def test_each_revision_reads_back_from_the_arc_and_from_the_archive(client, stack, rdi):
    crates = [generate("medium", 1, identifier="a", revision=n).strip() for n in range(6)]
    for crate in crates:
        arc_id = ok(upload(client, rdi, crate))["arc_id"]
    ok(upload(client, rdi, generate("medium", 1, identifier="a", revision=5, serialisation=1)))
    path = f"/v3/arcs/{arc_id}"

    def read_back():
        return [client.get(f"{path}/crate?revision={n}").content for n in range(1, 7)]

    assert read_back() == crates
    with stack.couch_client() as couch:
        wait_until(lambda: len(couch.get(f"/arcdock_arcs/{arc_id}").json()["_attachments"]) <= 3)
    assert read_back() == crates
    assert [one["revision"] for one in ok(client.get(f"{path}/revisions"))["revisions"]] == [
        *range(6, 0, -1)
    ]
    assert [client.get(f"{path}/crate?revision={n}").status_code for n in (0, 7)] == [422, 404]
    [change] = ok(client.get(f"{path}/diff?revision=5&base=2"))["changes"]
    assert ("version 2." in change["before"], "version 5." in change["after"]) == (True, True)
    with stack.channel("ingest") as channel:
        request = ingest_pb2.GetRevisionRequest(arc_id=arc_id, revision=2)
        assert history_pb2_grpc.HistoryServiceStub(channel).GetRevision(request).crate == crates[1]


def test_a_night_that_blanks_descriptions_is_seen_and_taken_back(client, stack, rdi):
    good = {name: crate_bytes(name, description=f"Of {name}") for name in "abcde"}
    blank = {name: crate_bytes(name, description=" ") for name in "abcn"}
    ids = {name: arc_id_of(name, rdi) for name in "abcden"}
    night(client, rdi, good.values())
    checked = ok(client.post("/v3/checks", json={"rdi": rdi, "arc": json.loads(blank["a"])}))
    bad = night(client, rdi, [*blank.values(), good["d"]])
    assert ok(client.get(bad))["losses"] == [{"property": "description", "arcs": 3, "had": 4}]
    change = {"entity": "./", "property": "description", "before": "Of a", "after": " "}
    assert ok(client.get(f"/v3/arcs/{ids['a']}/diff"))["changes"] == checked["changes"] == [change]
    ok(upload(client, rdi, mended := crate_bytes("c", description="Mended")))
    settled(client, ids["a"])

    result = ok(client.post(f"{bad}/revert"))
    assert ok(client.post(f"{bad}/revert")) == result
    assert (result["reverted"], result["restored"]) == (2, 1)
    kept = [(arc["identifier"], arc["reason"]) for arc in result["kept"]]
    assert kept == [("c", "changed_since"), ("n", "created")]
    now = {name: client.get(f"/v3/arcs/{id}/crate").content for name, id in ids.items()}
    assert now == good | {"c": mended, "n": blank["n"]}
    assert settled(client, ids["a"])["sync"]["revision"] == 3
    assert len(git(stack, ids["a"], "log", "--format=%H")) >= 2
    assert not list(rows(client, "/v3/arcs", rdi=rdi, status="MISSING"))

    again = open_harvest(client, rdi)
    refused = submit(client, again, blank["a"])
    assert (refused.status_code, refused.json()["detail"][0]["type"]) == (422, "reverted")
    batch(client, again, [good["b"], mended, good["d"], good["e"], blank["n"]])
    assert ok(client.post(f"{again}/complete"))["statistics"]["arcs_missing"] == 0
    assert not ok(client.post(f"/v3/arcs/{ids['a']}/allow"))["blocked"]
    assert ok(upload(client, rdi, blank["a"]))["outcome"] == "changed"


def test_an_arc_that_a_night_brought_back_is_missing_again_after_its_revert(client, rdi):
    for names in ("ab", "a", "ab"):
        last = night(client, rdi, map(crate_bytes, names))
    preview = ok(client.post(f"{last}/revert", json={"dry_run": True}))
    assert (preview["due"], preview["message"]) == (1, "1 ARC would be missing again.")
    assert not list(rows(client, "/v3/arcs", rdi=rdi, status="MISSING"))
    assert ok(client.post(f"{last}/revert"))["missing_again"] == 1
    assert ok(client.get(last))["reversal"]["message"] == "1 ARC is missing again."
    assert [arc["identifier"] for arc in rows(client, "/v3/arcs", rdi=rdi, status="MISSING")] == [
        "b"
    ]


def test_the_feed_gives_each_change_and_nothing_for_an_unchanged_night(tls_stack, rdi):
    """Its requests go to two replicas in turn."""
    crates = {name: crate_bytes(name) for name in "abcde"}
    with tls_stack.client(tls_stack.certificate("portal", rdi)) as client:
        night(client, rdi, crates.values())
        changes, cursor = follow(client, "")
        assert changes == [(name, "ACTIVE", 1) for name in crates]
        night(client, rdi, crates.values())
        assert follow(client, "", cursor)[0] == []
        night(client, rdi, [crate_bytes("a", name="New"), *map(crates.get, "bcd")])
        changes, cursor = follow(client, "", cursor)
        assert changes == [("a", "ACTIVE", 2), ("e", "MISSING", 1)]
        assert client.get("/v3/changes?after=nonsense").status_code == 422
        arc = f"/v3/arcs/{arc_id_of('a', rdi)}"
        assert client.delete(f"{arc}?reason=x").status_code == 403
        assert client.post(f"{arc}/allow").status_code == 403
    with tls_stack.client(tls_stack.certificate("other", f"{rdi}-2")) as other:
        assert follow(other, "")[0] == []
        for route in ("revisions", "diff", "crate?revision=1"):
            assert other.get(f"{arc}/{route}").status_code == 404


@pytest.fixture
def own_stack(make_stack, tmp_path):
    settings = {"CATALOG_DIR": str(tmp_path), "CATALOG_SECONDS": "0.5", "SWEEP_SECONDS": "0.5"}
    return make_stack(settings={f"ARCDOCK_{name}": value for name, value in settings.items()})


def test_an_erased_arc_is_in_no_store_and_stays_out(own_stack, tmp_path, tmp_path_factory):
    secret, rdi, copy = "Erika-Mustermann", "edal", tmp_path_factory.mktemp("copy")
    arc_id, other = arc_id_of(secret, rdi), crate_bytes("other")
    path = f"/v3/arcs/{arc_id}"

    def crate(number):
        return crate_bytes(secret, name=f"{secret} {number}", description=f"{number} " * 20_000)

    def mirrored():
        subprocess.run([sys.executable, FOLLOWER, own_stack.url, copy, "--once"], check=True)
        return sorted(file.read_bytes() for file in copy.glob("*.json"))

    with own_stack.client() as client, own_stack.couch_client() as couch:
        first = night(client, rdi, [crate(0), other, crate(1)])
        for number in (1, 2, 3):
            ok(upload(client, rdi, crate(number)))
        correction = {"values": {"keywords": secret}, "reason": f"{secret} asked for it"}
        ok(client.put(f"{path}/corrections", json=correction))
        settled(client, arc_id)
        wait_until(lambda: couch.get("/arcdock_revisions").json().get("doc_count"))
        wait_until(lambda: files_with(secret.encode(), tmp_path))
        assert mirrored() == sorted([crate(3), other])
        places = {
            file.parts[len(own_stack.path.parts)]
            for file in files_with(secret.encode(), own_stack.path)
        }
        assert {"couchdb", "nats"} < places

        assert len(list(rows(client, "/v3/arcs", q=secret))) == 1
        assert client.delete(path).status_code == 422
        erased = ok(client.delete(path, params={"reason": "Consent withdrawn"}))
        assert (erased["metadata"]["status"], erased["identifier"]) == ("ERASED", "")
        for route in ("crate", "crate?revision=1", "diff"):
            assert client.get(f"{path}/{route}").status_code == 404
        assert [arc["identifier"] for arc in rows(client, "/v3/arcs")] == ["other"]
        assert mirrored() == [other]
        next_night = ok(client.get(night(client, rdi, [crate(4), other], expected_datasets=2)))
        assert [group["cause"] for group in next_night["error_groups"]] == ["erased"]

        wait_until(lambda: ok(client.get(path))["erasure"]["complete"], timeout=120)
        assert not files_with(secret.encode(), own_stack.path, tmp_path)
        assert ok(client.get(path))["erasure"]["reason"] == "Consent withdrawn"
        invalid = json.dumps({"@graph": json.loads(crate(4))["@graph"]}).encode()
        [error] = ok(client.get(night(client, rdi, [invalid, other])))["errors"]
        assert (error["arc_id"], "was erased" in error["message"]) == (None, True)
        failing = open_harvest(client, rdi)
        failure = {"identifier": secret, "failure": f"{secret} is gone", "location": secret}
        request = harvest_pb2.SubmitArcsRequest(
            harvest_id=failing.rpartition("/")[2], submissions=[failure]
        )
        with own_stack.channel("harvest") as channel:
            list(harvest_pb2_grpc.HarvestServiceStub(channel).SubmitArcs(iter([request])))
        assert ok(client.post(f"{failing}/complete"))["statistics"]["errors"] == 1
        assert not files_with(secret.encode(), own_stack.path, tmp_path)
        assert not (own_stack.git_dir / f"{arc_id}.git").exists()
        for name in ("revisions", "arcs"):
            listed = couch.get(f"/arcdock_{name}/_all_docs?include_docs=true").json()["rows"]
            assert not any("_attachments" in row["doc"] for row in listed if arc_id in row["id"])
        kept = [(row["outcome"], row["identifier"]) for row in rows(client, f"{first}/arcs")]
        assert kept == [("rejected", None), ("new", None), ("new", "other")]

        ok(client.post(f"{path}/allow"))
        assert ok(upload(client, rdi, crate(5)))["outcome"] == "new"
        assert settled(client, arc_id)["sync"]["revision"] == 6
        assert len(git(own_stack, arc_id, "log", "--format=%H")) == 1
        assert "erased" in client.get(f"{path}/crate?revision=4").json()["detail"]
