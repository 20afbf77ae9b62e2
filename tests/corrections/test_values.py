"""Which values pass, and that each one shows in the description, the workbooks and the outputs."""

import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest

from arcdock.contracts.corrections import Correction, Field
from arcdock.convert.convert import convert
from arcdock.dataset.from_crate import described
from arcdock.ingest.corrections.model.values import checked
from arcdock.ingest.search.model.description import StoredCrate, read
from arcdock.kernel.compression import pack, unpack
from arcdock.kernel.rdis import Rdi
from arcdock.outputs import dcat_ap, fairagro
from arcdock.outputs.kept import dataset_in
from benchmarks.crates import generate
from tests.crate.samples import crate_bytes
from tests.reported.results import RECORDS

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
VALUES = {
    "description": "=Ten plots.\n\nTwo years.",
    "doi": "10.5555/right.1",
    "keywords": "barley; soil, wet",
    "license": CC_BY,
    "period": "2019/2021",
    "place": "Müncheberg; 14.1,52.4,14.2,52.6",
    "title": "The right title",
    "url": "https://rdi.example/right",
}
COMMENTS = {"DOI": "10.5555/wrong.1", "License": "CC0", "Keywords": "wrong", "URL": "https://x.org"}
CRATES = {
    "bare": crate_bytes(),
    "wrong": crate_bytes(
        "10.5555/wrong.1",
        {"@id": "#licence", "@type": "CreativeWork", "name": "GPL"},
        {"@id": "#place", "@type": "Place", "name": "Wrongton"},
        description="Wrong",
        datePublished="2020",
        license={"@id": "#licence"},
        spatialCoverage={"@id": "#place"},
        sameAs="https://doi.org/10.5555/wrong.1",
        comment=[{"@type": "Comment", "name": k, "text": v} for k, v in COMMENTS.items()],
        **{"schema:temporalCoverage": "1900", "http://schema.org/keywords": ["wrong"]},
    ),
    "arctrl": generate("small", 0),
    **{one.parent.name: one.read_bytes() for one in RECORDS.glob("harvester-*/crate.json")},
}


def made(by="Ada Lovelace (ada)", reason="The author says so", **values):
    at = datetime(2027, 1, 2, 3, tzinfo=UTC)
    return tuple(Correction(Field(key), value, at, by, reason) for key, value in values.items())


def investigation(arc):
    book = openpyxl.load_workbook(io.BytesIO(arc.files["isa.investigation.xlsx"]))
    return {row[0]: row[1] for row in reversed(list(book.active.values))}


@pytest.mark.parametrize(
    ("field", "given", "stored"),
    [
        ("title", " Two\nlines ", "Two lines"),
        ("license", "CC-BY-4.0", "CC-BY-4.0"),
        ("license", "https://rdi.example/terms", "https://rdi.example/terms"),
        ("doi", "https://doi.org/10.5555/a.1", "10.5555/a.1"),
        ("keywords", "soil, barley", "barley; soil"),
        ("keywords", ["soil, wet"], "soil, wet"),
        ("period", "2019 to 2021", "2019/2021"),
        ("period", "since 2019", "2019/.."),
        ("place", "52.5, 14.1", "52.5, 14.1"),
        ("license", None, ""),
    ],
)
def test_a_value_is_taken_as_people_write_it(field, given, stored):
    assert checked({field: given}) == ({field: stored}, [])


@pytest.mark.parametrize(
    ("field", "given"),
    [
        *(("license", one) for one in ("yes", "All rights reserved", "javascript:alert(1)", 4)),
        *(("doi", one) for one in ("5555/a", "10.5555/a, 10.5555/b", ["10.5555/a"])),
        *(("url", one) for one in ("rdi.example", "file:///x", "https://me:pw@rdi.example/")),
        *(
            ("place", one)
            for one in ("14,53,15,52", "1,2,3", "500,500,600,600", ";", "east=5; north=4")
        ),
        *(("period", one) for one in ("soon", "2021/2019", "2019-13")),
        *(("title", one) for one in (" ", "a\0b", "x" * 2001, {"@id": "./"})),
        *(("keywords", one) for one in (";;", [1], [])),
        ("licence", CC_BY),
        ("creator", "Ada"),
    ],
    ids=lambda value: str(value)[:20].replace("\0", ""),
)
def test_a_value_that_would_not_show_is_refused(field, given):
    values, [problem] = checked({field: given})
    assert (values, problem.loc) == ({}, ("values", field))


@pytest.mark.parametrize("name", CRATES)
def test_each_value_replaces_the_sources_everywhere_and_nothing_is_lost(name):
    crate, corrections = CRATES[name], made(**VALUES)
    dataset, sent = described(crate, corrections), described(crate)
    before, arc = convert(crate), convert(crate, None, corrections)

    assert (dataset.name, dataset.description) == (VALUES["title"], VALUES["description"])
    assert (dataset.doi, dataset.url) == (VALUES["doi"], VALUES["url"])
    assert [one.url for one in dataset.license] == [CC_BY]
    assert dataset.keywords == ("barley", "soil, wet")
    assert dataset.temporal_coverage == ("2019/2021",)
    places = {one.name or one.geo[0].box for one in dataset.spatial_coverage}
    assert places == {"Müncheberg", "52.4 14.1 52.6 14.2"}
    assert (dataset.identifier, dataset.contacts) == (sent.identifier, sent.contacts)
    rows = investigation(arc)
    assert rows["Investigation Title"] == VALUES["title"]
    assert (rows["Comment[License]"], rows["Comment[DOI]"]) == (CC_BY, VALUES["doi"])
    assert rows["Comment[Title as sent]"] == sent.name
    assert "by Ada Lovelace on 2027-01-02: The author" in rows["Comment[Correction of license]"]
    assert arc.files["LICENSE"].strip() == CC_BY.encode()
    readme = arc.files["README.md"].decode()
    assert all(VALUES[key] in readme for key in ("title", "license", "doi", "url"))
    assert f"Corrected since the crate was sent: {', '.join(VALUES)}." in readme
    assert arc.files["ro-crate-metadata.json"] == before.files["ro-crate-metadata.json"]
    assert set(arc.adjustments) <= set(before.adjustments)


@pytest.mark.parametrize("name", CRATES)
def test_a_title_changes_no_other_value(name):
    dataset, sent = described(CRATES[name], made(title="Right")), described(CRATES[name])
    differing = {
        key for key in sent.__struct_fields__ if getattr(sent, key) != getattr(dataset, key)
    }
    assert differing - {"same_as"} == {"name", "corrections"}


def test_each_output_has_the_mark_but_no_way_to_reach_its_author():
    by, reason = "Ada Lovelace (ada@rdi.example)", "Asked\x01 bob@rdi.example, phone 030 1234567"
    crate = CRATES["wrong"]
    as_sent = StoredCrate("0" * 64, "a", None, len(crate), pack(crate))
    found = read(
        StoredCrate("0" * 64, "a", None, len(crate), pack(crate), made(by, reason, **VALUES))
    )
    public = dataset_in(found.outputs.dataset)
    paging = dcat_ap.Paging("https://a.example/", "https://a.example/")

    outputs = [
        found.entry.text,
        fairagro.json_of(public, Rdi("edal")),
        unpack(found.outputs.oai_dc),
        unpack(found.outputs.datacite),
        dcat_ap.page_of(
            Rdi("edal"), "https://a.example/", [("https://a.example/1", public)], paging
        ),
    ]

    for text in outputs:
        assert all(part in text for part in (b"Ada Lovelace", b"Asked", CC_BY.encode()))
        assert not any(part in text for part in (b"ada@", b"bob@", b"1234567", b"Wrongton"))
    assert [one["about"] for one in json.loads(outputs[0])["correction"]] == list(VALUES)
    assert found.evidence == read(as_sent).evidence
