import json
from pathlib import Path

import pytest

from arcdock.kernel.compression import PACK_FROM
from tests.convert.crates import UNCONVERTIBLE
from tests.crate.samples import crate_bytes
from tests.e2e.api import git, ok, open_harvest, settled, submit, upload

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
EXAMPLES = sorted((ROOT / "examples" / "crates").glob("*.json"))


def named(paths):
    return [pytest.param(path, id=path.name) for path in sorted(paths)]


def edited(crate, **changes):
    document = json.loads(crate)
    next(node for node in document["@graph"] if node["@id"] == "./").update(changes)
    return json.dumps(document).encode()


def stored_content(stack, arc_id):
    with stack.couch_client() as couch:
        return ok(couch.get(f"/arcdock_arcs/{arc_id}"))["_attachments"]["content"]["revpos"]


@pytest.mark.parametrize("path", named([*EXAMPLES, *CORPUS.glob("syncs/arc-*.json")]))
def test_a_crate_becomes_a_repository_and_only_an_edit_commits_again(stack, client, rdi, path):
    crate = path.read_bytes().strip()
    created = ok(upload(client, rdi, crate))
    arc_id = created["arc_id"]
    arc = settled(client, arc_id)
    assert (created["status"], arc["sync"]["state"]) == ("created", "SYNCED")
    assert [event["type"] for event in arc["events"]] == ["ARC_CREATED", "GIT_PUSH_SUCCESS"]
    assert git(stack, arc_id, "rev-list", "main") == [arc["sync"]["commit"]]
    files = git(stack, arc_id, "ls-tree", "--name-only", "main")
    assert {"isa.investigation.xlsx", "ro-crate-metadata.json"} <= set(files)

    content = stored_content(stack, arc_id)
    assert ok(upload(client, rdi, edited(crate)))["outcome"] == "unchanged"
    assert settled(client, arc_id)["events"] == arc["events"]
    assert stored_content(stack, arc_id) == content
    assert client.get(f"/v3/arcs/{arc_id}/crate").content == crate

    assert ok(upload(client, rdi, edited(crate, name="A better title")))["outcome"] == "changed"
    commits = [settled(client, arc_id)["sync"]["commit"], arc["sync"]["commit"]]
    assert git(stack, arc_id, "rev-list", "main") == commits


@pytest.mark.parametrize("first", named(CORPUS.glob("same/*.a.json")))
def test_public_crates_serialised_twice_are_unchanged(client, rdi, first):
    second = first.with_name(first.name.replace(".a.", ".b.")).read_bytes()
    crates = [first.read_bytes(), second, edited(second, datePublished="2021-03-04")]
    outcomes = [ok(upload(client, rdi, crate))["outcome"] for crate in crates]
    assert outcomes == ["new", "unchanged", "changed"]


@pytest.mark.parametrize("path", named(CORPUS.glob("refused/*.json")))
def test_public_crates_without_root_or_identifier_are_refused(client, rdi, path):
    reply = upload(client, rdi, path.read_bytes())
    [problem] = reply.json()["detail"]
    assert reply.status_code == 422
    assert problem["type"] in ("root_missing", "identifier_missing")


def test_the_crate_reads_back_byte_for_byte(client, rdi):
    odd = b'[1.10, 1e2,\r\n\t123456789012345678901234567890, "\\u00e4\xc3\xa4%s"]' % (b"abc" * 200)
    crate = crate_bytes(note="X").replace(b'"X"', odd)
    arc_id = ok(upload(client, rdi, crate))["arc_id"]
    assert client.get(f"/v3/arcs/{arc_id}/crate").content == crate


def test_a_crate_that_travels_packed_arrives_whole(stack, client, rdi):
    crate = crate_bytes(note="abc" * (PACK_FROM // 2))
    arc_id = ok(submit(client, open_harvest(client, rdi), crate))["arc_id"]
    assert settled(client, arc_id)["sync"]["state"] == "SYNCED"
    in_git = "".join(git(stack, arc_id, "show", "main:ro-crate-metadata.json"))
    assert json.loads(in_git) == json.loads(crate)


def test_a_crate_that_cannot_become_an_arc_is_stored_with_the_reason(client, rdi):
    arc = settled(client, ok(upload(client, rdi, UNCONVERTIBLE))["arc_id"])
    assert (arc["sync"]["state"], arc["events"][-1]["type"]) == ("FAILED", "GIT_PUSH_FAILED")
    assert arc["sync"]["error"] == arc["events"][-1]["message"]
    assert "@context" in arc["sync"]["error"]
    assert client.get(f"/v3/arcs/{arc['arc_id']}/crate").content == UNCONVERTIBLE
    assert ok(client.get("/v3/arcs", params={"rdi": rdi, "sync": "FAILED"}))["arcs"] != []
