"""`check` and `push` read every format that a pull reads."""

import json
import shutil

import pytest

from benchmarks.catalogues import iso_record
from tests.cli.samples import counts, crate, document, zipped
from tests.reported.results import RECORDS
from tests.sources.shapes import arc, html, simple

DATACITE = (RECORDS / "refused-xml-pushed" / "record.xml").read_text()
REGAL = {"@id": "frl:7", "catalogId": "ED7", "contentType": "researchData", "title": ["Barns"]}
PHENOROAM = "<metadataDataset><itemUUID>u-1</itemUUID></metadataDataset>"
MODS = """<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Bees</title></titleInfo>
<identifier type="doi">10.5072/bees</identifier></mods>"""


def test_a_folder_of_records_in_every_format_is_pushed(cli, rdi):
    cli.write(
        {
            "in/datacite.xml": DATACITE.replace("UTF-8", "UTF-16").encode("utf-16"),
            "in/iso.zip": zipped({"iso.xml": iso_record(1)}),
            "in/mods.xml": MODS.encode(),
            "in/phenoroam.xml": PHENOROAM.encode(),
            "in/regal.json": json.dumps([REGAL]).encode(),
            "in/page.html": html(simple("on-a-page")).encode(),
            "in/crate.html": html(arc("in-a-page")).encode(),
            "in/index.html": b"<html><body>Our data</body></html>",
        }
    )
    for name in (
        *("place-dcat-with-crs/catalog.ttl", "refused-rdf-link-with-label/catalog.rdf"),
        *("refused-iso19115-3/GetRecords.xml", "text-becomes-a-dataset/ListRecords.xml"),
    ):
        shutil.copy(RECORDS / name, cli.folder / "in")
    shutil.copy(RECORDS / "date-dspace/ListRecords.xml", cli.folder / "in/dspace.xml")
    first = cli("push", "in", "--rdi", rdi, "--full")
    assert "ListRecords.xml[1]: a text, software" in first.stderr
    assert {one["identifier"] for one in cli.json("arcs", "list", "--rdi", rdi)} == {
        *("10.5072/flax.1", "trial-1", "10.5072/bees", "u-1", "frl:7", "on-a-page", "in-a-page"),
        *("https://data.example.org/1", "https://data.example.org/2", "blocks-1", "10.5072/data.1"),
        *("https://data.example.org/dataset/meadows", "https://hdl.handle.net/20.500.99999/5"),
    }
    assert counts(cli.json("push", "in", "--rdi", rdi, "--full")) == (0, 0, 13, 0, 0)


def test_any_other_format_is_refused_with_those_that_are_read(offline):
    files = {
        "plots.csv": b"plot,yield\n1,4.2\n",
        "paper.pdf": b"%PDF-1.7\n\xe2\xe3",
        "eml.xml": b"<eml><dataset><title>Soil</title></dataset></eml>",
        "ckan.json": b'{"name": "soil", "resources": []}',
        "notes.txt": b'Our {"@type": "Dataset"}',
        "index.html": b"<html><body>Our data</body></html>",
    }
    offline.write(files | {"cut.xml": DATACITE[:200].encode()})
    *others, cut = (
        one["problems"][0]["msg"] for one in offline.json("check", *files, "cut.xml", code=1)
    )
    assert ["DataCite XML, ISO 19139" in message for message in others] == [True] * len(files)
    assert "not well-formed XML" in cut


def test_a_notebook_with_no_identifier_is_given_one(cli, rdi):
    nameless = json.dumps(document(None, version="VERSION")).replace('"VERSION"', "1.10")
    cli.write({"notes.eln": zipped({"notes/ro-crate-metadata.json": nameless})})
    assert "--identifier" in cli("check", "notes.eln", code=1).stdout
    assert "--identifier" in cli("push", "notes.eln", "--rdi", rdi, code=1).stdout
    checked = cli("check", "notes.eln", "--identifier", "lab 7", "--rdi", rdi)
    assert "1 new" in cli.suggested(checked, "send your crates").stdout
    stored = cli("arcs", "crate", "lab 7", "--rdi", rdi).stdout
    assert json.loads(stored) == document("lab 7", version=1.1)
    assert "1.10" in stored


@pytest.mark.parametrize(
    ("files", "cause"), [("ab", "exactly one crate"), ("a", 'has an identifier, "a"')]
)
def test_an_identifier_is_for_one_crate_that_has_none(offline, files, cause):
    offline.write({f"in/{name}.json": crate(name) for name in files})
    assert cause in offline("check", "in", "--identifier", "x", code=2).stderr
