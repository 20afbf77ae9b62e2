"""Adoption and erasure through the commands, with ingest's real index."""

import json
from pathlib import Path

import httpx
import pytest

from tests.e2e.api import ok, rows, upload
from tests.reported.results import RECORDS
from tests.sources.shapes import arc, html, simple
from tests.sources.website import Answer, website  # noqa: F401

DOI, OTHER_DOI, HOME = "10.5555/soil.9", "10.5555/bees.1", "https://rdi.example/"
TEXTS = {"name": "Soil of Quellfeld", "description": "Ten plots near Quellfeld."}


@pytest.fixture
def api(stack):
    with stack.client() as client:
        yield client


@pytest.fixture
def push(cli, rdi):
    def push(content, *options, code=0):
        cli.write({"sent.json": json.dumps(content).encode()})
        return cli("push", "sent.json", "--rdi", rdi, "--json", *options, code=code)

    return push


@pytest.fixture
def pull(cli, rdi, website):  # noqa: F811
    def pull(*options, code=0, **pages):
        for path, page in pages.items():
            website.pages[f"/{path}"] = html(page) if isinstance(page, dict) else page
        website.list(*(f"/{path}" for path in pages))
        return cli.json("pull", website.sitemap, "--rdi", rdi, "--rate", 1000, *options, code=code)

    return pull


def counts(result):
    harvest = result if isinstance(result, dict) else json.loads(result.stdout)
    found = {k.removeprefix("arcs_"): n for k, n in harvest["statistics"].items() if n}
    return {name: n for name, n in found.items() if name not in ("submitted", "expected_datasets")}


def erase(api, rdi, name=TEXTS["name"]):
    [arc_id] = [one["arc_id"] for one in rows(api, "/v3/arcs", rdi=rdi) if one["name"] == name]
    ok(api.delete(f"/v3/arcs/{arc_id}", params={"reason": "Asked for"}))
    return arc_id


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        (simple([DOI, "project-42"]), simple([OTHER_DOI, "project-42"], name="Bees")),
        (
            arc("project-42", name="Soil", sameAs=f"https://doi.org/{DOI}"),
            simple([OTHER_DOI, "project-42"], name="Bees"),
        ),
        (arc("raw-1", name="Raw data"), simple(OTHER_DOI, name="Raw data")),
        (simple(None, url=HOME), simple(None, name="Bees", url=HOME)),
        [json.loads((RECORDS / f"merge-same-title/{n}.json").read_bytes()) for n in (1, 2)],
    ],
)
def test_a_push_does_not_replace_another_dataset_and_names_it(push, api, rdi, stored, sent):
    push(stored)
    [first] = rows(api, "/v3/arcs", rdi=rdi)
    result = push(sent)
    assert counts(result) == {"new": 1}
    assert f"sent.json: {first['identifier']}\n" in result.stderr
    assert ok(api.get(f"/v3/arcs/{first['arc_id']}"))["revision"] == 1


def test_a_push_adopts_by_the_index_and_leaves_no_cache(push, cli, api, rdi):
    cache = Path(cli.env["XDG_CACHE_HOME"]) / "arcdock"
    cache.mkdir(parents=True)
    (cache / "crates.sqlite").write_text(DOI)
    ok(upload(api, rdi, json.dumps(arc("x", sameAs=f"https://doi.org/{DOI}")).encode()))
    assert counts(push(simple(DOI))) == {"updated": 1}
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize("asked", [{"urls": ["x"] * 501}, {"urls": "x"}, {"records": [{}]}])
def test_a_question_that_is_too_long_or_malformed_is_refused(api, rdi, asked):
    assert api.post("/v3/matches", json={"rdi": rdi, **asked}).status_code == 422


def test_a_doi_that_many_stored_datasets_share_adopts_none(push):
    push([simple([DOI, f"n{n}"], name=f"Set {n}") for n in range(20)])
    assert counts(push(simple(DOI, name="Set 19"))) == {"new": 1}
    assert counts(push(simple([DOI, "n0"], name="Edited"))) == {"updated": 1}


@pytest.mark.parametrize("as_graph", [False, True])
def test_a_record_is_known_by_its_bytes_until_its_arc_changes(push, api, rdi, as_graph):
    def file(*records):
        return {"@context": "https://schema.org", "@graph": records} if as_graph else records

    a, b = simple("a"), simple("b", name="Bees")
    assert counts(push(file(a, b), "--full")) == {"new": 2}
    assert counts(push(file(a, b), "--full")) == {"unchanged": 2}
    ok(upload(api, rdi, json.dumps(arc("b", name="By hand")).encode()))
    assert counts(push(file(a, b), "--full")) == {"unchanged": 1, "updated": 1}
    assert counts(push(file(b, simple("c")), "--full")) == {"unchanged": 1, "new": 1, "missing": 1}


def test_a_taxon_after_a_dataset_in_a_list_is_part_of_its_record(push, api, rdi):
    def taxon(name):
        return {"@context": "https://schema.org", "@type": "Taxon", "name": name}

    a, b = simple("a"), simple("b", name="Bees")
    push([a, b])
    assert counts(push([a, taxon("Avena sativa"), b])) == {"updated": 1, "unchanged": 1}
    assert counts(push([a, taxon("Avena sativa"), b])) == {"unchanged": 2}
    assert [one["identifier"] for one in rows(api, "/v3/arcs", rdi=rdi, q="avena")] == ["a"]


def test_an_erased_dataset_stays_out_under_every_identifier(pull, push, stack, api, rdi):
    ok(upload(api, rdi, json.dumps(arc("soil_of_quellfeld", **TEXTS)).encode()))
    other = simple("other", name="Bees")
    assert counts(pull(a=simple("rec-1", **TEXTS), b=other)) == {"updated": 1, "new": 1}
    arc_id = erase(api, rdi)

    # As it was adopted; with a DOI that it got later; moved and retitled.
    retitled = simple("rec-1", name="Edited")
    for pages in (
        {"a": simple("rec-1", **TEXTS)},
        {"a": simple([DOI, "rec-1"], **TEXTS)},
        {"moved": retitled},
    ):
        harvest = pull(code=1, b=other, **pages)
        assert counts(harvest) == {"unchanged": 1, "errors": 1}
        assert "was erased" in harvest["errors"][0]["message"]
        assert not harvest["removals"]
        assert not any(text in json.dumps(harvest) for text in ("rec-1", DOI, "127.0.0.1"))
    assert [item for item in ok(api.get("/v3/status"))["attention"] if item["rdi"] == rdi] == []
    forecast = pull("--dry-run", code=1, b=other, moved=retitled)
    assert counts(forecast) == {"unchanged": 1, "errors": 1}
    assert "was erased" in forecast["arcs"][-1]["error"]
    assert "was erased" in push(retitled, code=1).stderr
    refused = upload(api, rdi, json.dumps(arc("rec-1", **TEXTS)).encode())
    assert (refused.status_code, refused.json()["detail"][0]["type"]) == (422, "erased")
    assert [one["identifier"] for one in rows(api, "/v3/arcs", rdi=rdi)] == ["other"]

    login = (stack.couchdb_user, stack.couchdb_password)
    stored = httpx.get(f"{stack.couchdb_url}/arcdock_arcs/{arc_id}", auth=login)
    assert stored.json()["data"]["erasure"]["signs"]
    assert not any(text in stored.text.lower() for text in ("quellfeld", "rec-1", "127.0.0.1"))

    ok(api.post(f"/v3/arcs/{arc_id}/allow"))
    assert counts(push(retitled)) == {"new": 1}


def test_an_erasure_blocks_no_other_dataset_with_the_same_doi(push, api, rdi):
    def records(*descriptions):
        return [
            simple(DOI, **TEXTS),
            *(simple(DOI, name="Oat", description=d) for d in descriptions),
        ]

    push(records("A"))
    erase(api, rdi)
    assert counts(push(records("A", "B"), code=1)) == {"unchanged": 1, "new": 1, "errors": 1}


def test_an_erased_page_that_fails_is_not_reported_and_holds_nothing(pull, api, rdi):
    other = simple("other", name="Bees")
    pull(a=simple(DOI, **TEXTS), b=other, c=simple("leaves"))
    erase(api, rdi)
    harvest = pull(a=Answer(status=404), b=other)
    assert (counts(harvest), harvest["errors"]) == ({"unchanged": 1, "missing": 1}, [])
    assert [one["identifier"] for one in rows(api, "/v3/arcs", rdi=rdi, status="MISSING")] == [
        "leaves"
    ]
