"""arcdock's own readers get back from each output what went into it."""

import json
import pickle
import random

import pyoxigraph
import pytest
from lxml import etree
from msgspec.structs import replace

from arcdock.dataset.from_crate import described
from arcdock.dataset.model import CreativeWork, Part, Person
from arcdock.dataset.places import box_of
from arcdock.kernel.rdis import Defaults, Subject
from arcdock.outputs import datacite, dcat_ap, fairagro
from arcdock.outputs.kept import dataset_in, kept_of
from arcdock.outputs.privacy import for_the_public
from arcdock.outputs.values import licence_url
from arcdock.sources.formats import page
from arcdock.sources.protocols.saved import records_in
from arcdock.sources.pull import reading
from arcdock.sources.records import Document
from tests.outputs.records import (
    FULL,
    LICENCE,
    ORCID,
    OUTPUTS,
    RDI,
    public,
    pushed,
    turtle,
    with_every_text,
)

READABLE = [name for name in OUTPUTS if name != "catalog"]


def read_back(text):
    document, format = Document("", text), page.read_list
    if records := records_in(document):
        [record] = records
        document, format = Document("", record.body), record.format
    [found] = reading.read(document, format, None, "")
    return pickle.loads(found.content)


def boxes(dataset):
    return {tuple(box_of(geo)) for place in dataset.spatial_coverage for geo in place.geo}


@pytest.mark.parametrize("output", READABLE)
def test_title_creators_doi_licence_place_and_period_come_back(output):
    back = read_back(OUTPUTS[output](public(**FULL)))
    agents = [one.agent for one in back.contacts if Part.CREATOR in one.parts]
    creators = [
        f"{one.given_name} {one.family_name}" if isinstance(one, Person) else one.name
        for one in agents
    ]
    assert (back.name, back.description) == (FULL["name"], FULL["description"])
    # RDF keeps no order.
    assert (sorted(creators) if output == "dcat" else creators) == ["Eva Roth", "Field Station"]
    assert (back.doi, back.url) == ("10.5555/soil(1)", FULL["url"])
    assert [one.url for one in back.license] == [LICENCE]
    assert {place.name for place in back.spatial_coverage} - {None} == {"Müncheberg"}
    assert boxes(back) == {(52.4, 14, 52.5, 14.2)}
    assert (back.temporal_coverage, back.date_published) == (("2019/2021-06",), "2021-03")
    if output != "oai_dc":
        assert ORCID in str(back.contacts)


@pytest.mark.parametrize("output", READABLE)
@pytest.mark.parametrize(
    ("geo", "box", "period"),
    [
        ({"latitude": -33.5, "longitude": -70.25}, (-33.5, -70.25, -33.5, -70.25), "2019/.."),
        ({"polygon": "1 2 1 4 3 4 1 2"}, (1, 2, 3, 4), "../2019-05-01"),
        ({"line": "1 2 3 4"}, (1, 2, 3, 4), "Holocene"),
    ],
)
def test_other_shapes_and_periods_come_back(output, geo, box, period):
    dataset = public(**FULL | {"spatialCoverage": {"geo": geo}, "temporalCoverage": period})
    back = read_back(OUTPUTS[output](dataset))
    assert (boxes(back), back.temporal_coverage) == ({box}, (period,))


@pytest.mark.parametrize("output", READABLE)
def test_nothing_is_made_up(output):
    back = read_back(OUTPUTS[output](public(description="Cores.", datePublished="2020")))
    assert (back.name, back.contacts, back.doi, back.license) == ("Soil cores", (), None, ())
    assert back.publisher == back.spatial_coverage == back.temporal_coverage == back.about == ()


@pytest.mark.parametrize("output", READABLE)
def test_a_box_that_no_map_can_show_is_no_box(output):
    dataset = public(**FULL | {"spatialCoverage": {"name": "Mark", "geo": {"box": "95 1 99 2"}}})
    assert [(p.name, p.geo) for p in read_back(OUTPUTS[output](dataset)).spatial_coverage] == [
        ("Mark", ())
    ]


def test_a_format_that_has_no_word_for_unknown_says_why_it_leaves_a_dataset_out():
    bare = public()
    kept = kept_of(bare)
    assert (kept.datacite, kept.not_in_datacite) == (None, "has no year of publication")
    assert kept.not_in_dcat == "has no description"
    assert dcat_ap.why_left_out(replace(bare, name=None)).reason == "has no title"
    assert b"Soil cores" not in turtle(bare)
    record = etree.fromstring(datacite.record_of(replace(bare, name=None, date_published="2020")))
    for name in ("identifier", "creatorName", "title", "publisher"):
        assert record.findtext(f".//{{*}}{name}") == "(:unav)"


def test_an_rdis_default_is_marked_and_never_replaces_a_datasets_own_subject():
    rdi = replace(RDI, defaults=Defaults((Subject("agronomy", "https://v.example/a"),)))
    bare, full = public(description="Cores."), public(**FULL)
    [subject] = json.loads(fairagro.json_of(bare, rdi))["about"]
    assert (subject["name"], subject["url"]) == ("agronomy", "https://v.example/a")
    assert "default of Seed Bank" in subject["disambiguatingDescription"]
    assert b"agronomy" in turtle(bare, rdi=rdi) and b"default of Seed Bank" in turtle(bare, rdi=rdi)
    assert b"agronomy" not in fairagro.json_of(full, rdi) + turtle(full, rdi=rdi)


def test_characters_that_xml_cannot_hold_cost_no_record():
    dataset = replace(public(**FULL), name="a\x0bb\ufffec", url="https://x.example/%zz [1]")
    assert read_back(OUTPUTS["datacite"](dataset)).name == "a b c"
    assert read_back(OUTPUTS["oai_dc"](dataset)).name == "a b c"
    assert read_back(turtle(dataset)).url == "https://x.example/%25zz%20%5B1%5D"


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("CC-BY-4.0", "licenses/by/4.0/"),
        ("Creative Commons Attribution-ShareAlike 3.0 Unported", "licenses/by-sa/3.0/"),
        ("Creative Commons Attribution 4.0 International (CC BY 4.0)", "licenses/by/4.0/"),
        ("CC BY-NC-ND 4.0", "licenses/by-nc-nd/4.0/"),
        ("CC0 1.0 Universal", "publicdomain/zero/1.0/"),
        ("CC BY", None),
        ("CC BY 3.0 DE", None),
        ("CC BY 4.0, except the maps", None),
    ],
)
def test_a_licence_gets_an_address_only_if_its_name_leaves_no_doubt(name, path):
    assert licence_url(CreativeWork(name)) == (path and f"https://creativecommons.org/{path}")


PIECES = [
    *"<>&\"'\\%#[]{}@:/ \n\x0b\x85ä𝔘",
    "https://",
    "x.example",
    "10.5555/",
    "2020",
    "-",
    "1e999",
]


@pytest.mark.parametrize("seed", range(100))
def test_any_text_in_any_field_gives_outputs_that_parse(seed):
    draw = random.Random(seed)

    def spoiled(text):
        return draw.choice([text, text, ""]) + "".join(draw.choices(PIECES, k=draw.randrange(4)))

    crate = pushed(**with_every_text(FULL, spoiled) | {"datePublished": "2020"})
    dataset = dataset_in(kept_of(for_the_public(described(crate))).dataset)
    for name in ("catalog", "fairagro"):
        assert json.loads(OUTPUTS[name](dataset))["@type"] == "Dataset"
    assert len(etree.fromstring(OUTPUTS["oai_dc"](dataset)))
    assert len(etree.fromstring(OUTPUTS["datacite"](dataset)))
    assert list(pyoxigraph.parse(turtle(dataset), pyoxigraph.RdfFormat.TURTLE))
