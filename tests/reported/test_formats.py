"""Reported records whose licence, DOI, place, period, date or kind was read wrongly."""

import pytest

from tests.reported.results import is_found, pull, pulled


def dois_of(arc):
    return [link for link in arc.entry.get("sameAs", ()) if "doi.org" in link]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("licence-is-a-restriction", "Access is closed because of a licence agreement"),
        ("licence-of-the-metadata", "The metadata of this catalogue are free under CC0 1.0."),
    ],
)
async def test_what_grants_no_licence_for_the_data_is_only_a_comment(
    website, stack, rdi, name, said
):
    [arc] = await pulled(website, name)
    assert "LICENSE" not in arc.arc.files
    assert "license" not in arc.entry
    assert said in arc.text
    assert is_found(stack, rdi, arc, lacks="license")


async def test_of_two_dois_the_records_own_address_is_the_datasets(website):
    [arc] = await pulled(website, "doi-of-another-work")
    assert dois_of(arc) == ["https://doi.org/10.5072/oat.12"]
    assert "10.5555/article.4" in arc.text


async def test_a_link_to_itself_gives_an_iso_record_its_doi(website):
    [arc] = await pulled(website, "doi-in-an-iso-link")
    assert dois_of(arc) == ["https://doi.org/10.5072/hedge.1"]
    assert "distribution" not in arc.entry


async def test_a_linked_article_gives_no_record_its_doi(website):
    arcs = await pulled(website, "doi-of-a-linked-paper")
    assert [(arc.entry["identifier"], dois_of(arc)) for arc in arcs] == [
        ("grain", []),
        ("roots", []),
    ]
    assert arcs[0].row("Publication DOI") == ["10.5555/paper.3"]


async def test_a_line_of_a_bibliography_is_no_identifier(website):
    [arc] = await pulled(website, "identifier-is-a-citation")
    assert arc.entry["identifier"] == "https://hdl.handle.net/20.500.99999/14"
    assert "Quell, R. 2019. Sorghum heights." in arc.text


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("place-0-to-360", "-100,40,-99,41", "0,-80,10,-70"),
        ("place-dcat-with-crs", "13.1,52.2,13.2,52.3", "52.2,13.1,52.3,13.2"),
        ("place-iso-polygon", "13.1,52.2,13.2,52.3", "52.2,13.1,52.3,13.2"),
    ],
)
async def test_a_place_is_found_by_a_box(website, stack, rdi, name, inside, outside):
    [arc] = await pulled(website, name)
    assert "kept as written" not in arc.notes
    assert is_found(stack, rdi, arc, bbox=inside)
    assert not is_found(stack, rdi, arc, bbox=outside)


async def test_the_catalog_has_only_numbers_in_a_polygon(website):
    [arc] = await pulled(website, "place-iso-polygon")
    [shape] = arc.entry["spatialCoverage"][0]["geo"]
    assert shape["polygon"] == "52.1 13 52.1 13.4 52.4 13.4 52.4 13 52.1 13"


@pytest.mark.parametrize(
    ("name", "note"),
    [("place-sides-swapped", "west and east"), ("place-shape-no-note", "not degrees")],
)
async def test_a_shape_that_cannot_be_right_gives_a_note(website, stack, rdi, name, note):
    [arc] = await pulled(website, name)
    assert note in arc.notes
    assert not is_found(stack, rdi, arc, bbox="-180,-90,180,90")


async def test_dublin_cores_coverage_is_place_and_period(website, stack, rdi):
    [arc] = await pulled(website, "coverage-dublin-core")
    assert arc.entry["spatialCoverage"] == [{"@type": "Place", "name": "Uckermark"}]
    assert arc.entry["temporalCoverage"] == ["2015/2018"]
    assert is_found(stack, rdi, arc, q="Uckermark", period="2016")


@pytest.mark.parametrize(
    ("name", "period", "inside"),
    [
        ("period-owl-time", "2001-01-01/2003-12-31", "2002"),
        ("period-placeholder-end", "2004-05-01/..", "2020"),
    ],
)
async def test_a_period_is_found(website, stack, rdi, name, period, inside):
    [arc] = await pulled(website, name)
    assert arc.entry["temporalCoverage"] == [period]
    assert is_found(stack, rdi, arc, period=inside)
    assert not is_found(stack, rdi, arc, period="2000")


@pytest.mark.parametrize(("name", "date"), [("date-dspace", "2019"), ("date-issued-range", "2018")])
async def test_the_release_date(website, name, date):
    [arc] = await pulled(website, name)
    assert arc.row("Public Release Date") == [date]


async def test_a_translated_title_is_in_the_catalog_and_found(website, stack, rdi):
    [arc] = await pulled(website, "english-title-hidden")
    assert arc.entry["name"] == "Nutzbare Feldkapazität"
    assert arc.entry["alternateName"] == ["Usable field capacity"]
    assert is_found(stack, rdi, arc, q="usable capacity")


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("refused-iso-profile", {"alps": "Summer pastures"}),
        ("refused-iso19115-3", {"blocks-1": "Field blocks"}),
        (
            "refused-rdf-link-with-label",
            {
                "https://data.example.org/1": "Soil types",
                "https://data.example.org/2": "Erosion risk",
            },
        ),
        ("text-becomes-a-dataset", {"10.5072/data.1": "Potato blight scores"}),
    ],
)
async def test_each_dataset_and_nothing_else_becomes_an_arc(website, name, titles):
    puller = await pull(website, name)
    assert (puller.titles(), puller.failures) == (titles, [])
