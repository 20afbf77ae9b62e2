"""JSON-LD and meta tags as sites write them, beside what the specifications ask for."""

import json

import pytest

from arcdock.sources.formats import page
from arcdock.sources.pull import reading
from arcdock.sources.records import Document
from tests.dataset.mapped import RECORD, URL, Mapped

BARE = {"@context": "https://schema.org", "@type": "Dataset"}


def datasets_in(content):
    document = Document(URL, json.dumps(content).encode(), listed_as=URL)
    return reading.read(document, page.read, None, "")


@pytest.mark.parametrize(
    "fields",
    [
        {"Soil type": "marker"},
        {"type": "marker"},
        {"@id": URL, "id": "marker"},
        {"@reverse": {"citation": {"name": "marker"}}},
    ],
)
def test_what_a_strict_processor_drops_is_kept(fields):
    assert "marker" in Mapped(**fields).text


def test_an_id_names_a_dataset_that_has_no_identifier():
    context = {"@vocab": "https://schema.org/", "id": "identifier"}
    [found] = datasets_in(BARE | {"@context": context, "id": "abc", "name": "Soil"})
    assert found.evidence.values == ("abc",)


def test_links_follow_the_base_and_a_placeholder_is_no_path():
    mapped = Mapped(
        **{"@context": ["https://schema.org", {"@base": "https://base.example/data/"}]},
        license="/terms",
        distribution=[{"contentUrl": "a.csv"}, {"contentUrl": "None"}],
    )
    assert mapped.row("Comment[License]") == ["https://base.example/terms"]
    files = [one["contentUrl"] for one in mapped.entry["distribution"]]
    assert files == ["https://base.example/data/a.csv"]


def test_texts_by_language_need_no_context():
    mapped = Mapped(name={"de": "Boden", "en": "Soil"})
    assert (mapped.row("Title"), mapped.entry["alternateName"]) == (["Soil"], ["Boden"])


@pytest.mark.parametrize(
    ("kind", "said"), [("LineString", "Line: 52 14 53 15"), ("MultiPoint", "Latitude: 53")]
)
def test_geojson_keeps_its_positions(kind, said):
    geo = {"type": kind, "coordinates": [[14, 52, 100], [15, 53, 120]]}
    assert said in Mapped(spatialCoverage={"geo": geo}).text


@pytest.mark.parametrize(
    "datasets",
    [
        [{"description": "One"}, {"description": "Two"}],
        [{"name": "Soil", "url": f"https://rdi.example/d/{number}"} for number in (1, 2)],
    ],
)
def test_datasets_of_one_page_stay_apart(datasets):
    assert len(datasets_in([BARE | one for one in datasets])) == 2


def test_two_descriptions_of_a_dataset_are_joined():
    [found] = datasets_in([RECORD | {"version": "first"}, RECORD | {"abstract": "second"}])
    crate = reading.crate_from(found.content, "rec-1")
    assert b"first" in crate
    assert b"second" in crate


def test_a_landing_page_is_about_its_dataset():
    assert len(datasets_in(BARE | {"@type": "ItemPage", "about": RECORD})) == 1


def test_meta_tags_lose_no_author_and_take_access_for_no_licence():
    tags = {
        "DC.title": "Soil",
        "DC.type": "Dataset",
        "DC.creator": "Brandt, Ole",
        "citation_author": "Kern, Eva",
        "DC.rights": "info:eu-repo/semantics/openAccess",
    }
    html = "".join(f'<meta name="{name}" content="{text}">' for name, text in tags.items())
    [dataset] = page.read(Document(URL, html.encode()))
    assert (dataset["creator"], dataset["author"]) == ([{"name": "Kern, Eva"}], ["Brandt, Ole"])
    assert not dataset.get("license")
    assert dataset["conditionsOfAccess"] == [tags["DC.rights"]]


def test_a_landing_page_names_a_dataset_that_has_nothing_else():
    [found] = datasets_in(BARE | {"name": "Soil", "mainEntityOfPage": {"@id": URL}})
    assert found.evidence.values == (URL,)
