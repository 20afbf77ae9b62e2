"""The RDIs file and the sources file, edited while the stack runs."""

import io
import json
import subprocess

import openpyxl

from tests.crate.samples import crate_bytes
from tests.e2e.api import ok, open_harvest, settled, submit, upload
from tests.sources.shapes import html, simple
from tests.sources.website import website  # noqa: F401
from tests.support.waiting import wait_until

EDAL = {
    "name": "edal",
    "title": "e!DAL",
    "description": "Plant data",
    "url": "https://edal.example.org",
}


def investigation(stack, arc_id):
    repository = stack.git_dir / f"{arc_id}.git"
    file = subprocess.check_output(["git", "-C", repository, "show", "main:isa.investigation.xlsx"])
    rows = openpyxl.load_workbook(io.BytesIO(file)).worksheets[0].values
    return {row[0]: row[1] for row in rows}


def test_edits_take_effect_and_a_broken_one_is_told(make_stack, tmp_path, website):  # noqa: F811
    rdis, sources = tmp_path / "rdis.yaml", tmp_path / "sources.yaml"
    rdis.write_text(json.dumps({"rdis": [EDAL, {"name": "old"}]}))
    sources.write_text("sources: []")
    files = {"ARCDOCK_RDIS_FILE": str(rdis), "ARCDOCK_SOURCES_FILE": str(sources)}
    stack = make_stack(sync_workers=1, settings=files)

    def status():
        return ok(client.get("/v3/status"))

    def kinds():
        return [item["kind"] for item in status()["attention"]]

    with stack.client() as client:
        arc_id = ok(upload(client, "edal", crate_bytes("soil")))["arc_id"]
        assert settled(client, arc_id)["sync"]["state"] == "SYNCED"
        cells = investigation(stack, arc_id)
        comments = [cells[f"Comment[RDI{name}]"] for name in ("", " Description", " URL")]
        assert comments == ["edal", "Plant data", "https://edal.example.org"]
        assert client.get(f"/v3/arcs/{arc_id}/crate").content == crate_bytes("soil")
        assert upload(client, "new", crate_bytes("soil")).status_code == 400
        kept = ok(upload(client, "old", crate_bytes("soil")))["arc_id"]
        ok(client.patch(open_harvest(client, "old"), json={"status": "FAILED"}))
        running = open_harvest(client, "old")
        assert kinds() == ["harvest_failed"]

        website.pages["/bees"] = html(simple("bees"))
        website.list("/bees")
        described = [EDAL, {"name": "old", "retired": True}, {"name": "new"}]
        rdis.write_text(json.dumps({"rdis": described}))
        pulled = [
            {"rdi": name, "url": website.sitemap, "schedule": "@yearly"} for name in ("new", "old")
        ]
        sources.write_text(json.dumps({"sources": pulled}))
        wait_until(lambda: client.get("/v3/arcs?rdi=new").json().get("arcs"))
        wait_until(lambda: not kinds())
        for refused in (
            upload(client, "old", crate_bytes("bees")),
            submit(client, running, crate_bytes("bees")),
            client.post("/v3/harvests", json={"rdi": "old"}),
        ):
            assert (refused.status_code, "retired" in refused.text) == (400, True)
        correction = {"values": {"title": "Bees"}, "reason": "A slip"}
        assert client.put(f"/v3/arcs/{kept}/corrections", json=correction).status_code == 409
        assert [arc["arc_id"] for arc in ok(client.get("/v3/arcs?rdi=old"))["arcs"]] == [kept]
        assert [source["rdi"] for source in ok(client.get("/v3/sources"))["sources"]] == ["new"]

        rdis.write_text("rdis: [{name: edal, pubilc: true}]")
        [item] = wait_until(lambda: status()["attention"])
        assert item["kind"] == "settings_invalid"
        assert "ARCDOCK_RDIS_FILE: RDI 1: pubilc" in item["message"]
        shown = {rdi["rdi"]: (rdi["title"], rdi["retired"]) for rdi in status()["rdis"]}
        assert shown == {"edal": ("e!DAL", False), "new": ("", False), "old": ("", True)}
        ok(upload(client, "new", crate_bytes("soil")))
