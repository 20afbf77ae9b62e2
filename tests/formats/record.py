"""Records today's stored format, with what the API says of it: python -m tests.formats.record

Run it once for each new format. The files of earlier formats are never recorded again.
"""

import json
import tempfile
from pathlib import Path

from arcdock.kernel.ids import arc_id_of
from arcdock.local.certificates import Authority, Pair
from arcdock.store.documents import FORMAT
from benchmarks.crates import generate
from tests.crate.samples import crate_bytes
from tests.limits.support import NDJSON, open_harvest, post
from tests.support.stacks import running
from tests.support.waiting import wait_until

FOLDER = Path(__file__).parent
DATABASES = [f"arcdock_{name}" for name in ("arcs", "harvests", "rejections", "reports", "jobs")]
# Format 2 adds them.
_LATER_DATABASES = [
    f"arcdock_{name}" for name in ("revisions", "changes", "actions", "revocations")
]
_NAMES = ("unchanged", "changed", "missing", "failed", "pending")


def _crate(identifier, revision=0):
    return generate("tiny", 0, identifier=identifier, revision=revision, one_line=True)


def _harvest(client, *lines):
    harvest = open_harvest(client, "edal")
    client.post(f"{harvest}/batch", content=b"\n".join(lines), headers=NDJSON).raise_for_status()
    return harvest


def _fill(stack, client):
    """Leaves an ARC in each state, and harvests that ended, are held, and still run."""

    def complete(harvest):
        client.post(f"{harvest}/complete").raise_for_status()
        wait_until(lambda: not client.get("/v3/arcs?sync=PENDING").json()["arcs"])

    damaged = stack.git_dir / f"{arc_id_of('failed', 'edal')}.git/refs/heads"
    damaged.mkdir(parents=True)
    (damaged / "main").write_text("1" * 40)
    complete(_harvest(client, *map(_crate, _NAMES[:4])))
    source = b'{"arc": %s, "source": {"url": "https://example.org/a", "etag": "1"}}'
    complete(_harvest(client, source % _crate("unchanged"), _crate("changed", 1), _crate("failed")))
    complete(_harvest(client, _crate("unchanged"), _crate("unchanged", 1), b"{"))
    _fill_history(stack, client)
    _fill_corrections(client)
    _revoke(stack, client)
    stack["gitsync"].stop()
    post(client, f"{_harvest(client, b'[]')}/arcs", "edal", _crate("pending")).raise_for_status()
    past = {"status": "DELETED"} | dict.fromkeys(
        ("first_seen", "last_seen"), "2020-01-01T00:00:00Z"
    )
    imported = {"rdi": "bonares", "arc": json.loads(_crate("imported")), "metadata": past}
    client.post("/v3/imports/arcs", json={"arcs": [imported]}).raise_for_status()


def _fill_history(stack, client):
    """Leaves revisions in the archive and beside their ARC, a revert, an erasure and a feed."""
    for revision in range(5):
        post(client, "/v3/arcs", "history", _crate("revised", revision)).raise_for_status()
    with stack.couch_client() as couch:
        wait_until(lambda: couch.get("/arcdock_revisions").json().get("doc_count") == 4)
    harvest = open_harvest(client, "history")
    post(client, f"{harvest}/arcs", "history", _crate("revised", 5)).raise_for_status()
    post(client, f"{harvest}/arcs", "history", _crate("erased")).raise_for_status()
    client.post(f"{harvest}/complete").raise_for_status()
    client.post(f"{harvest}/revert").raise_for_status()
    erased = f"/v3/arcs/{arc_id_of('erased', 'history')}"
    client.delete(f"{erased}?reason=On request").raise_for_status()
    wait_until(lambda: client.get(erased).json()["erasure"]["complete"], timeout=120)


def _fill_corrections(client):
    """Leaves corrections that hold, that were overtaken, and that were taken back."""
    path = f"/v3/arcs/{arc_id_of('corrected', 'corrections')}"
    post(client, "/v3/arcs", "corrections", crate_bytes("corrected")).raise_for_status()
    held = {"license": "https://creativecommons.org/licenses/by/4.0/", "title": "Barley"}
    for values in (held | {"period": "2019/2021"}, held):
        body = {"values": values, "reason": "The author says so"}
        client.put(f"{path}/corrections", json=body).raise_for_status()
    post(client, "/v3/arcs", "corrections", crate_bytes("corrected", name="Rye")).raise_for_status()
    wait_until(lambda: client.get("/v3/corrections?overtaken=true").json()["arcs"])
    wait_until(lambda: client.get(path).json()["sync"]["state"] == "SYNCED")


def _revoke(stack, client):
    folder = stack.path / "authority"
    pair = Authority(folder).issue_client(Pair.at(folder, "client"), "client", ["edal"])
    body = {"certificate": pair.certificate.read_text(), "reason": "The key was lost"}
    client.post("/v3/revocations", json=body).raise_for_status()


def _answers(client):
    revised, erased = (f"/v3/arcs/{arc_id_of(name, 'history')}" for name in ("revised", "erased"))
    paths = [
        "/v3/arcs",
        "/v3/harvests",
        "/v3/changes",
        "/v3/actions",
        "/v3/corrections",
        f"/v3/arcs/{arc_id_of('corrected', 'corrections')}/revisions",
        erased,
        f"{revised}/revisions",
    ]
    paths += [f"{revised}/crate?revision={revision}" for revision in range(1, 8)]
    for arc in client.get("/v3/arcs").json()["arcs"]:
        paths += [f"/v3/arcs/{arc['arc_id']}", f"/v3/arcs/{arc['arc_id']}/crate"]
    for harvest in client.get("/v3/harvests").json():
        paths.append(f"/v3/harvests/{harvest['harvest_id']}/arcs")
    return {path: client.get(path).raise_for_status().json() for path in paths}


def _documents(couch, name):
    options = {"include_docs": "true", "attachments": "true"}
    return [row["doc"] for row in couch.get(f"/{name}/_all_docs", params=options).json()["rows"]]


def main():
    with tempfile.TemporaryDirectory() as folder, running(Path(folder)) as stack:
        with stack.client() as client, stack.couch_client() as couch:
            _fill(stack, client)
            answers = _answers(client)
            documents = {name: _documents(couch, name) for name in DATABASES + _LATER_DATABASES}
            text = json.dumps({"databases": documents, "answers": answers}, indent=1)
        with (FOLDER / f"format-{FORMAT}.json").open("x") as file:
            file.write(text.replace(str(stack.path), "/data") + "\n")


if __name__ == "__main__":
    main()
