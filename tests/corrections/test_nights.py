"""Corrections through the gateway and the commands, on the real stores and in git."""

from arcdock.kernel.ids import arc_id_of
from arcdock.v1 import corrections_pb2, corrections_pb2_grpc
from tests.crate.samples import crate_bytes
from tests.e2e.api import git, ok, rows, settled, upload
from tests.e2e.test_history import follow, night
from tests.sources.shapes import html, simple
from tests.support.waiting import wait_until

CC_BY = "https://creativecommons.org/licenses/by/4.0/"


def correct(client, arc_id, reason="The author says so", **values):
    return client.put(f"/v3/arcs/{arc_id}/corrections", json={"values": values, "reason": reason})


def listed(client, rdi):
    arcs = rows(client, "/v3/corrections", rdi=rdi, page_size=1)
    return sorted((one["value"], one["overtaken"]) for arc in arcs for one in arc["corrections"])


def attention(client, rdi):
    return [one for one in ok(client.get("/v3/status"))["attention"] if one["rdi"] == rdi]


def test_a_correction_shows_everywhere_and_outlives_nights(client, stack, rdi):
    crates, arc_id = [crate_bytes("a"), crate_bytes("b")], arc_id_of("a", rdi)
    path, catalog = f"/v3/arcs/{arc_id}", f"/v3/catalogs/{rdi}"
    night(client, rdi, crates)
    for name in "ab":
        settled(client, arc_id_of(name, rdi))
    (_, cursor), etag = follow(client, rdi), client.get(catalog).headers["etag"]

    arc = ok(correct(client, arc_id, license=CC_BY, title="Barley", keywords=["malt"]))

    assert (arc["name"], arc["revision"]) == ("Barley", 2)
    assert (
        ok(correct(client, arc_id, license=CC_BY, title="Barley", keywords="malt"))["revision"] == 2
    )
    assert settled(client, arc_id)["sync"]["revision"] == 2
    assert git(stack, arc_id, "show", "main:LICENSE") == [CC_BY]
    changed = git(stack, arc_id, "diff", "--name-only", "main~", "main")
    assert changed == ["LICENSE", "README.md", "isa.investigation.xlsx"]
    assert client.get(f"{path}/crate").content == crates[0]
    changes, cursor = follow(client, rdi, cursor)
    assert changes == [("a", "ACTIVE", 2)]
    entry = ok(client.get(catalog, headers={"if-none-match": etag}))["dataset"][0]
    assert (entry["license"][0]["url"], entry["correction"][1]["about"]) == (CC_BY, "license")
    for query, found in ({"lacks": "license"}, "b"), ({"q": "malt"}, "a"), ({"q": "cores"}, "b"):
        assert [one["identifier"] for one in rows(client, "/v3/arcs", rdi=rdi, **query)] == [found]
    assert ok(client.post("/v3/audits", json={"rdi": rdi}))["findings"] == []
    revisions = ok(client.get(f"{path}/revisions"))["revisions"]
    assert [(one["revision"], len(one["corrects"])) for one in revisions] == [(2, 3), (1, 0)]
    assert ok(client.get(f"{path}/diff"))["changes"][1]["after"] == CC_BY
    assert ok(client.get(f"{path}/diff?revision=1"))["revision"] == 1

    assert ok(client.get(night(client, rdi, crates)))["statistics"]["arcs_unchanged"] == 2
    assert follow(client, rdi, cursor)[0] == []
    night(client, rdi, crates[1:])
    assert ok(client.get(path))["metadata"]["status"] == "MISSING"
    night(client, rdi, crates)
    assert ok(client.get(path))["dataset"]["title"] == "Barley"

    assert ok(correct(client, arc_id, "It was the wrong dataset"))["corrections"] == []
    history = [one["message"] for one in settled(client, arc_id)["events"]]
    assert "Corrected keywords, license, title: The author says so" in history
    assert "LICENSE" not in git(stack, arc_id, "ls-tree", "--name-only", "main")
    assert {client.get(f"{path}/crate?revision={n}").content for n in (1, 2, 3)} == {crates[0]}


def test_a_source_overtakes_a_correction_and_later_ends_it(client, rdi):
    arc_id = arc_id_of("a", rdi)
    night(client, rdi, [crate_bytes("a")])
    ok(correct(client, arc_id, license=CC_BY))
    other = night(client, rdi, [crate_bytes("a", license="CC0")])

    [item] = wait_until(lambda: attention(client, rdi))
    assert (item["kind"], listed(client, rdi)) == ("correction_overtaken", [(CC_BY, True)])
    assert ok(client.get(f"/v3/arcs/{arc_id}"))["dataset"]["licenses"][0]["url"] == CC_BY

    ok(correct(client, arc_id, title="Later", license=CC_BY))
    assert attention(client, rdi) == []
    assert ok(client.post(f"{other}/revert"))["reverted"] == 1
    assert listed(client, rdi) == [("Later", False), (CC_BY, False)]

    ok(upload(client, rdi, crate_bytes("a", license="CC BY 4.0")))
    wait_until(lambda: listed(client, rdi) == [("Later", False)])
    arc = settled(client, arc_id)
    assert arc["sync"]["revision"] == arc["revision"]
    assert any("license has ended" in one["message"] for one in arc["events"])


def test_each_fault_is_named_and_nothing_is_stored(client, rdi):
    arc_id = ok(upload(client, rdi, crate_bytes()))["arc_id"]

    refusal = correct(client, arc_id, " ", title="Fine", doi="none", licence=CC_BY)

    assert refusal.status_code == 422
    assert [one["loc"][-1] for one in refusal.json()["detail"]] == ["doi", "licence", "reason"]
    assert client.put(f"/v3/arcs/{arc_id}/corrections", json={"reason": "x"}).status_code == 422
    assert listed(client, rdi) == []
    ok(client.delete(f"/v3/arcs/{arc_id}", params={"reason": "Asked for"}))
    assert correct(client, arc_id, title="Fine").status_code == 409


def test_grpc_corrects_and_the_list_has_pages(client, stack, rdi):
    with stack.channel("ingest") as channel:
        for name in "abc":
            arc_id = ok(upload(client, rdi, crate_bytes(name)))["arc_id"]
            values = {"title": {"string_value": name}}
            request = corrections_pb2.CorrectArcRequest(arc_id=arc_id, values=values, reason="Why")
            assert (
                corrections_pb2_grpc.CorrectionServiceStub(channel).CorrectArc(request).name == name
            )
    assert listed(client, rdi) == [(name, False) for name in "abc"]


def test_a_pull_adopts_a_corrected_arc_by_what_its_source_said(cli, client, website, rdi):
    said = {"name": "Soil of Quellfeld", "description": "Ten plots near Quellfeld."}
    doi = "10.5555/soil.9"
    ok(upload(client, rdi, crate_bytes("old", sameAs=f"https://doi.org/{doi}", **said)))
    correcting = ("arcs", "correct", "old", "--rdi", rdi, "--reason", "Typed wrongly")
    cli(*correcting, "--set", "title=Bees", "--set", "doi=10.5555/bees.1")
    assert "license: CC0" in cli(*correcting, "--set", "license=CC0").stdout
    website.pages["/soil"] = html(simple(doi, **said))
    website.list("/soil")

    for outcome in ("arcs_updated", "arcs_unchanged"):
        pulled = cli.json("pull", website.sitemap, "--rdi", rdi, "--rate", 1000)
        assert pulled["statistics"][outcome] == 1

    [arc] = cli.json("corrections", "--rdi", rdi)
    assert (arc["identifier"], arc["source_url"]) == ("old", f"{website.url}/soil")
    assert "Soil of Quellfeld" in cli("corrections", "--rdi", rdi).stdout
    assert "Typed wrongly" in cli("arcs", "show", "old", "--rdi", rdi).stdout
    assert "needs no correction" in cli(*correcting, "--set", f"doi={doi}").stdout
    assert len(cli.json(*correcting, "--unset", "title")["corrections"]) == 1
    assert "Give a date" in cli(*correcting, "--set", "period=soon", code=2).output
    cli(*correcting, "--set", "license=", code=2)
    assert "no corrections" in cli(*correcting, "--clear").stdout
