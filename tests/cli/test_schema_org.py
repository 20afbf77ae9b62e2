import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.cli.samples import counts, crate, zipped
from tests.cli.test_inputs import read

COLLECTION = "https://doi.org/10.1234/collection"


def dataset(name, identifier=None, **more):
    named = {"identifier": identifier} if identifier else {}
    return {"@context": "https://schema.org", "@type": "Dataset", "name": name, **named, **more}


def saved(value, encoding="utf-8"):
    return json.dumps(value, indent=1).encode(encoding)


def root_of(item):
    return next(node for node in json.loads(item.crate)["@graph"] if node["@id"] == "./")


def test_records_give_the_same_crates_however_they_are_packed(offline):
    records = [
        dataset("Böden", "https://doi.org/10.1234/a"),
        dataset("Wheat", COLLECTION, url="https://example.org/wheat"),
        dataset("Barley", COLLECTION, url="https://example.org/barley"),
    ]
    singly = {f"singly/{n}.json": saved(record) for n, record in enumerate(records)}
    catalog = {"@context": "https://schema.org", "@type": "DataCatalog", "dataset": records}
    packed = {
        "list.json": saved(records, "utf-16"),
        "catalog.jsonld": saved(catalog, "utf-8-sig"),
        "lines.ndjson": "\r\n".join(map(json.dumps, records)).encode(),
        "all.zip": zipped(singly),
    }
    offline.write(singly | packed)
    items = read("singly")
    assert [(root_of(item)["name"], root_of(item)["identifier"]) for item in items] == [
        ("Böden", "https://doi.org/10.1234/a"),
        ("Wheat", "https://example.org/wheat"),
        ("Barley", "https://example.org/barley"),
    ]
    for name in packed:
        assert [item.crate for item in read(name)] == [item.crate for item in items], name


def test_a_bad_record_is_named_by_its_place_and_spoils_no_other(offline, capsys):
    records = [dataset("", description="?"), {"@type": "Taxon"}, dataset("Sound", "sound"), None]
    offline.write({"list.json": saved(records), "cut.json": saved(records)[:-40]})
    failed = {item.place: bool(item.failure) for item in read("list.json", "cut.json", full=True)}
    assert failed == {
        "list.json[0]": True,
        "list.json[2]": False,
        "list.json[3]": True,
        "cut.json": True,
    }
    assert "list.json[1]: a Taxon" in capsys.readouterr().err


def test_a_work_under_another_type_fails_a_full_push(offline):
    work = dataset("Rye", "rye", creator="A. Miller") | {"@type": "CreativeWork"}
    offline.write({"list.json": saved([work, dataset("Oats", "oats")])})
    assert [item.place for item in read("list.json", full=True) if item.failure] == ["list.json[0]"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_array_of_crates_gives_each_as_it_is_written(offline, encoding):
    offline.write({"all.json": (b"[%b,\n%b]" % (crate("a"), crate("b"))).decode().encode(encoding)})
    found = [(item.place, item.crate) for item in read("all.json")]
    assert found == [("all.json[0]", crate("a")), ("all.json[1]", crate("b"))]


def test_a_push_goes_into_the_arc_that_a_harvester_made(cli, rdi):
    cli("push", "-", "--rdi", rdi, stdin=crate("example_org_wheat", "WHEAT"))
    records = saved([dataset("Wheat", url="https://example.org/wheat"), dataset("Rye", "rye")])
    assert counts(cli.json("push", "-", "--rdi", rdi, "--full", stdin=records)) == (1, 1, 0, 0, 0)
    assert counts(cli.json("push", "-", "--rdi", rdi, "--full", stdin=records)) == (0, 0, 2, 0, 0)
    names = {arc["identifier"]: arc["name"] for arc in cli.json("arcs", "list", "--rdi", rdi)}
    assert names == {"example_org_wheat": "Wheat", "rye": "Rye"}


def test_a_pull_of_what_was_pushed_changes_nothing_nor_does_a_push_after_it(cli, rdi, tmp_path):
    records = [dataset("Wheat", COLLECTION), dataset("Rye", COLLECTION), dataset("Oats")]
    cli.write({"site/all.json": saved(records)})
    push = ("push", "site", "--rdi", rdi, "--full")
    assert counts(cli.json(*push)) == (3, 0, 0, 0, 0)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        pulled = cli.json("pull", f"http://127.0.0.1:{site.server_port}/all.json", "--rdi", rdi)
        site.shutdown()
    assert counts(pulled) == (0, 0, 3, 0, 0)
    assert counts(cli.json(*push)) == (0, 0, 3, 0, 0)
