"""From a record to the workbooks and the catalog: all that it said, and nothing else."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.dataset.from_crate import described
from arcdock.dataset.places import box_of
from tests.dataset.mapped import Mapped

LICENCE = "https://creativecommons.org/licenses/by/4.0/"
BOX = "52.41 14.07 52.52 14.19"
RING = [[14.07, 52.41], [14.19, 52.41], [14.19, 52.52], [14.07, 52.41]]


def place(**shape):
    return {"@type": "Place", "geo": {"@type": "GeoShape", **shape}}


def boxes(mapped):
    return [box_of(geo) for one in described(mapped.crate).spatial_coverage for geo in one.geo]


def test_a_date_reaches_its_cell_in_iso_form_or_else_a_comment():
    mapped = Mapped(datePublished="Thu Aug 25 10:13:30 CEST 2016", dateCreated="03/04/2016")
    assert mapped.row("Public Release Date") == [mapped.entry["datePublished"]] == ["2016-08-25"]
    assert mapped.row("Submission Date") == []
    assert mapped.row("Comment[Date created, as given]") == ["03/04/2016"]
    assert "03/04/2016" in mapped.notes


def test_the_terms_of_access_stand_beside_the_licence():
    embargo = "Embargoed until 2028-01-01"
    mapped = Mapped(license=LICENCE, conditionsOfAccess=embargo, isAccessibleForFree=False)
    assert mapped.arc.files["LICENSE"].decode().strip() == LICENCE
    assert mapped.row("Comment[License]") == [LICENCE]
    assert mapped.row("Comment[Conditions of access]") == [embargo]
    assert mapped.row("Comment[Is accessible for free]") == ["false"]
    assert mapped.entry["conditionsOfAccess"] == [embargo]
    assert mapped.entry["isAccessibleForFree"] is False


def test_an_unfilled_template_is_no_licence():
    mapped = Mapped(license="$licenceLink", version="None")
    assert "LICENSE" not in mapped.arc.files
    assert "licenceLink" not in mapped.text + str(mapped.entry)
    assert "None" not in mapped.text
    assert "$licenceLink" in mapped.notes


@pytest.mark.parametrize(
    ("given", "period"),
    [
        ("2019-04-01/2022-10-31", "2019-04-01/2022-10-31"),
        ({"@id": "2019-04-01/.."}, "2019-04-01/.."),
        ({"startDate": "2019", "endDate": "2022"}, "2019/2022"),
    ],
)
def test_place_and_period_are_in_the_workbook_the_crate_and_the_catalog(given, period):
    mapped = Mapped(spatialCoverage=place(box=BOX), temporalCoverage=given)
    assert mapped.row("Comment[Temporal coverage]") == mapped.entry["temporalCoverage"] == [period]
    assert BOX in mapped.row("Comment[Spatial coverage]")[0]
    assert mapped.entry["spatialCoverage"][0]["geo"][0]["box"] == BOX
    assert BOX.encode() in mapped.crate
    assert mapped.notes == ""


def test_a_box_that_is_upside_down_is_kept_as_written_and_is_no_area():
    mapped = Mapped(spatialCoverage=place(box="52.41 52.52 14.07 14.19"))
    assert "52.41 52.52 14.07 14.19" in mapped.text
    assert "south lies above its north" in mapped.notes
    assert boxes(mapped) == [None]


@pytest.mark.parametrize(
    "given",
    [
        place(polygon=json.dumps({"type": "Polygon", "coordinates": [RING]})),
        place(polygon="POLYGON ((14.07 52.41, 14.19 52.41, 14.19 52.52, 14.07 52.41))"),
        place(polygon="52.41 14.07 52.41 14.19 52.52 14.19 52.41 14.07"),
        {"geo": {"type": "Polygon", "coordinates": [RING]}},
    ],
)
def test_an_outline_in_any_notation_is_one_polygon(given):
    mapped = Mapped(spatial=given)
    assert "52.41 14.07 52.41 14.19 52.52 14.19 52.41 14.07" in mapped.text
    assert "{" not in mapped.text
    assert boxes(mapped) == [(52.41, 14.07, 52.52, 14.19)]


def test_a_file_keeps_each_format_and_its_link_as_a_browser_reads_it():
    link = "https://maps.example.org/ows?service=WFS&request=GetFeature"
    file = {
        "contentUrl": link.replace("&", "&amp;"),
        "encodingFormat": ["XLSX", "CSV", "GeoPackage"],
    }
    mapped = Mapped(name="Soil &amp; water", distribution=file | {"name": "All cores"})
    assert mapped.row("Title") == ["Soil & water"]
    row = dict(zip(*mapped.sheets["Distributions"], strict=True))
    assert (row["Output [Data]"], row["Data Format"]) == (link, "CSV; GeoPackage; XLSX")
    assert "All cores" in row.values()
    assert mapped.entry["distribution"][0]["encodingFormat"] == ["CSV", "GeoPackage", "XLSX"]


def test_html_becomes_text_and_its_links_are_kept():
    html = (
        '<p>Cores from 0&ndash;30&nbsp;cm.</p>\n<p>See <a href="https://x.example/m">methods</a>.'
    )
    mapped = Mapped(description=html)
    assert mapped.row("Description") == ["Cores from 0–30 cm.\nSee methods."]
    assert mapped.row("Comment[Links in the text]") == ["https://x.example/m"]
    assert "An image in the description" in Mapped(description='<img src="data:,x">').notes


@pytest.mark.parametrize(
    ("given", "keywords"),
    [
        (["Medicine, Health and Life Sciences"], ["Medicine, Health and Life Sciences"]),
        ("soil, 2,4-D, wheat (spring, winter)", ["2,4-D", "soil", "wheat (spring, winter)"]),
        ("Medicine, Health; soil", ["Medicine, Health", "soil"]),
        (["soil; wheat", "", "None"], ["soil", "wheat"]),
    ],
)
def test_keywords_are_split_only_where_they_were_joined(given, keywords):
    mapped = Mapped(keywords=given)
    assert mapped.entry["keywords"] == keywords
    assert mapped.row("Comment[Keywords]") == ["; ".join(keywords)]


def test_keywords_keep_their_iris_and_codes():
    wheat = {"@type": "DefinedTerm", "name": "wheat", "url": "http://aims.fao.org/aos/c_8373"}
    soil = {"@type": "DefinedTerm", "name": "soil", "termCode": "c_7156"}
    mapped = Mapped(keywords=[wheat, soil])
    assert wheat["url"] in mapped.text
    assert "c_7156" in mapped.text
    assert (mapped.entry["keywords"], mapped.entry["about"]) == (["soil", "wheat"], [soil, wheat])


def test_the_title_is_english_if_possible_and_the_others_are_kept():
    mapped = Mapped(name=None, alternativeHeadline=["Herring larvae, 2019"])
    assert mapped.row("Title") == ["Herring larvae, 2019"]
    names = [{"@value": "Boden", "@language": "de"}, {"@value": "Soil", "@language": "en"}]
    mapped = Mapped(name=names, description=names)
    assert mapped.row("Title") == mapped.row("Description") == ["Soil"]
    assert mapped.entry["alternateName"] == mapped.row("Comment[Description (de)]") == ["Boden"]


def test_variables_and_funders_are_kept():
    variable = {"@type": "PropertyValue", "name": "Bulk density", "unitText": "g/cm3"}
    fund = {"@type": "Organization", "name": "Example Research Fund"}
    mapped = Mapped(variableMeasured=[variable], funder=fund)
    assert mapped.row("Comment[Variable measured]") == ["Bulk density (g/cm3)"]
    assert mapped.row("Comment[Funder]") == ["Example Research Fund"]
    assert mapped.entry["funder"] == [fund]


@pytest.mark.parametrize(
    "cited",
    [
        {"@type": "CreativeWork", "name": "Roots", "url": "https://doi.org/10.5555/roots.1"},
        {"@id": "doi:10.5555/roots.1"},
        {"identifier": {"@type": "PropertyValue", "propertyID": "DOI", "value": "10.5555/roots.1"}},
        "Berg, A. (2020). Roots. https://doi.org/10.5555/roots.1.",
    ],
)
def test_a_cited_doi_has_its_cell_and_no_other(cited):
    mapped = Mapped(citation=cited)
    assert mapped.row("Publication DOI") == ["10.5555/roots.1"]
    assert mapped.row("Publication PubMed ID") == []
    assert all("Roots" in title for title in mapped.row("Publication Title"))


@pytest.mark.parametrize("key", ["@id", "sameAs", "url", "identifier"])
def test_the_datasets_doi_is_found_in_each_place(key):
    mapped = Mapped(**{key: "https://doi.org/10.5555/soil.9"})
    assert mapped.row("Comment[DOI]") == ["10.5555/soil.9"]
    assert mapped.entry["sameAs"] == ["https://doi.org/10.5555/soil.9"]


PROPERTIES = [
    *("name", "description", "identifier", "url", "sameAs", "version", "creator", "contributor"),
    *("publisher", "license", "keywords", "citation", "distribution", "spatialCoverage", "hasPart"),
    *("temporalCoverage", "datePublished", "additionalProperty", "about", "comment", "unforeseen"),
]
INNER = [
    *("name", "value", "url", "givenName", "familyName", "affiliation", "contactPoint", "email"),
    *(
        "roleName",
        "creator",
        "author",
        "identifier",
        "geo",
        "box",
        "text",
        "startDate",
        "unforeseen",
    ),
]
ORDERED = {"name", "description", "url", "version", "creator", "contributor", "publisher"}
TYPES = ["Person", "Organization", "Role", "PropertyValue", "Dataset", "Place"]


def generated(seed):
    """A record with a marker of its own in each place."""
    chance, markers = random.Random(seed), []

    def value(depth):
        if chance.random() < 0.25:
            return [single(depth) for _ in range(2)]
        return single(depth)

    def single(depth):
        if depth > 2 or chance.random() < 0.45:
            markers.append(f"mark{len(markers)}x")
            return chance.choice(["{}", "Eva {}", "https://x.example/{}"]).format(markers[-1])
        node = {key: value(depth + 1) for key in chance.sample(INNER, chance.randint(1, 4))}
        return node | ({"@type": chance.choice(TYPES)} if chance.random() < 0.6 else {})

    return {key: value(0) for key in chance.sample(PROPERTIES, 6)}, markers


def test_a_marker_in_any_place_of_a_record_is_in_a_cell():
    for seed in range(60):
        fields, markers = generated(seed)
        mapped = Mapped(**fields)
        text = mapped.text + mapped.arc.files.get("LICENSE", b"").decode()
        assert [one for one in markers if one not in text] == [], (seed, fields)
        assert "{" not in text


def test_the_order_of_keys_and_of_unordered_lists_changes_no_byte():
    for seed in range(200):
        fields, _ = generated(seed)
        turned = json.loads(json.dumps(fields), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
        for key in turned.keys() - ORDERED:
            turned[key] = turned[key][::-1] if isinstance(turned[key], list) else turned[key]
        assert Mapped(**turned).crate == Mapped(**fields).crate, (seed, fields)


TEXTS = st.text(max_size=8) | st.sampled_from(
    [LICENCE, BOX, "./", "Person", "=1", "_:b", "#", "{}"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*INNER, "@id", "@type", "@value", "coordinates"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(PROPERTIES[1:]), VALUES, max_size=5))
def test_any_values_give_an_arc_and_an_entry(fields):
    mapped = Mapped(**fields)
    assert mapped.arc.title == mapped.entry["name"] == "Soil cores"
