"""Reported records whose people, samples or organisms, or whose harvester's shapes, were missed."""

import asyncio
import json

import pytest

from tests.convert.arcs import exported, fields, opened
from tests.dataset.mapped import Mapped
from tests.reported.results import RECORDS, is_found, pulled, sent

STUDY = "studies/samples/isa.study.xlsx"
BOX = "50.1 9.5 51.2 10.5"


def pushed(name):
    return Mapped(**json.loads((RECORDS / name / "record.json").read_bytes()))


@pytest.mark.parametrize(
    "name", ["assay-comments", "box-and-organisation", "box-in-brackets", "wkt-and-terms"]
)
def test_each_of_the_harvesters_shapes_gives_the_place(stack, rdi, name):
    arc = sent(f"harvester-{name}")
    [place] = arc.entry["spatialCoverage"]
    assert [shape["box"] for shape in place["geo"]] == [BOX]
    assert is_found(stack, rdi, arc, bbox="10,50.5,10.2,50.7")
    assert not is_found(stack, rdi, arc, bbox="50.5,10,50.7,10.2")


def test_the_harvesters_period(stack, rdi):
    arc = sent("harvester-box-in-brackets")
    assert is_found(stack, rdi, arc, period="2019/2019")
    assert not is_found(stack, rdi, arc, period="2022/2023")


def test_the_harvesters_funder_licence_creator_page_and_term():
    entry = sent("harvester-assay-comments").entry
    assert [one["name"] for one in entry["funder"]] == ["Example Research Fund"]
    assert [one["url"] for one in entry["license"]] == [
        "https://creativecommons.org/licenses/by/4.0/"
    ]
    arc = sent("harvester-box-and-organisation")
    assert arc.entry["creator"] == [{"@type": "Organization", "name": "Musterland Weather Service"}]
    assert arc.entry["url"] == "https://data.example.org/rain"
    readme = arc.arc.files["README.md"].decode()
    assert "Musterland Weather Service" in readme
    assert "<https://data.example.org/rain>" in readme
    entry = sent("harvester-wkt-and-terms").entry
    assert entry["keywords"] == ["ammonia"]
    assert [one["url"] for one in entry["about"]] == ["http://terms.example.org/c_17"]


async def test_a_body_is_not_split_like_a_person(website):
    [arc] = await pulled(website, "body-split-as-a-person")
    assert arc.people == [("", "Stadt Musterhausen"), ("", "Musterländische Staatsforsten")]
    assert {one["@type"] for one in arc.entry["creator"]} == {"Organization"}


async def test_people_in_one_text_are_separate_contacts(website):
    [arc] = await pulled(website, "people-in-one-text")
    assert arc.people == [("Runa", "Quell"), ("Tilo", "Marsch")]
    assert arc.row("Person Affiliation") == ["Uni Muster", "TU Beispiel"]


def test_samples_are_the_rows_of_a_studys_table(stack, rdi):
    arc = pushed("samples-crop-and-soil")
    [table] = opened(arc.arc).GetStudy("samples").Tables
    crop, soil = (
        {str(header): cell for header, cell in zip(table.Headers, table.GetRow(row), strict=True)}
        for row in range(table.RowCount)
    )
    species = crop["Characteristic [Species]"].AsTerm
    assert species.NameText == "Triticum aestivum"
    assert species.TermAccessionNumber == "http://terms.example.org/crop-1"
    height, unit = crop["Characteristic [Plant height]"].AsUnitized
    assert (height, unit.NameText) == ("95", "centimeter")
    assert unit.TermAccessionNumber == "http://purl.obolibrary.org/obo/UO_0000015"
    assert soil["Characteristic [Reference group]"].AsTerm.NameText == "Luvisols"
    assert soil["Characteristic [Species]"].AsTerm.NameText == ""
    assert arc.row("Comment[About]") == []
    assert arc.notes == ""
    assert exported(arc.arc)
    for word in ("triticum", "Aurora", "luvisols"):
        assert is_found(stack, rdi, arc, q=word)


async def test_a_taxon_beside_a_dataset_is_its_organism(website, stack, rdi):
    [arc] = await pulled(website, "taxon-beside-the-dataset")
    row = fields(arc.arc.files, STUDY, "Organisms")
    assert row["Characteristic [Organism]"] == ["Hordeum vulgare"]
    assert row["Term Accession Number ()"] == ["http://purl.obolibrary.org/obo/NCBITaxon_4513"]
    assert arc.entry["url"] == f"{website.url}/catalog.html"
    assert await asyncio.to_thread(exported, arc.arc)  # arctrl runs an event loop of its own.
    assert is_found(stack, rdi, arc, q='"hordeum vulgare"')


def test_a_dataset_is_found_by_each_identifier_and_each_way_to_write_a_name(stack, rdi):
    arc = pushed("search-by-any-identifier-or-name")
    names = ("Lindqvist, Mara", "Mara Lindqvist", "M. Lindqvist", "Lindqvist M")
    identifiers = ("0c1f6a52-7d3e-4b90-a1c4-5e8f2b7d9a10", "doi:10.5072/soil.44")
    for text in (*identifiers, *names, *(f'"{name}"' for name in names)):
        assert is_found(stack, rdi, arc, q=text), text
    assert not is_found(stack, rdi, arc, q='"T. Lindqvist"')
