"""Licences, DOIs, places, periods, languages and kinds, in the wordings that sources use."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcdock.crate.graph import Graph
from arcdock.dataset.description import describe
from arcdock.dataset.from_crate import described
from arcdock.dataset.kinds import is_other_work
from arcdock.dataset.licences import grants_licence
from arcdock.dataset.places import box_of
from arcdock.dataset.to_crate import crate_of

CC_BY = "https://creativecommons.org/licenses/by/4.0/"
CC0 = "https://creativecommons.org/publicdomain/zero/1.0/"
OWN, PAPER = "10.5072/oat.1", "10.5555/paper.2"


def read(**fields):
    """Search and the catalog read the crate again, and must find the same in it."""
    node = {"@type": "Dataset", "name": "Oat yields", **fields}
    dataset = describe(Graph([node]), node, "rec-1")
    again = described(crate_of(dataset))
    for field in ("doi", "temporal_coverage", "in_language"):
        assert getattr(again, field) == getattr(dataset, field)
    assert (boxes(again), bool(again.license)) == (boxes(dataset), bool(dataset.license))
    return dataset


def boxes(dataset):
    found = (box_of(geo) for place in dataset.spatial_coverage for geo in place.geo)
    return sorted(tuple(round(side, 3) for side in box) for box in found if box)


@pytest.mark.parametrize(
    "text",
    [
        *(CC_BY, "CC-BY-4.0", "CC0", "MIT", "ODbL", "Open Government Licence v3", "DANS License"),
        "Datenlizenz Deutschland – Namensnennung – Version 2.0",
        "CC BY-NC 4.0: commercial use is not permitted",
        "No restrictions, CC0",
        "Data and metadata are under CC BY 4.0.",
        "© 2020 Soil Institute. Licensed under CC BY 4.0.",
        "The data are available under the terms of the Copernicus data licence",
        "https://rdi.example/legal/licence.pdf",
        "cc-by4.0",
        "Te gebruiken volgens de Modellicentie Gratis Hergebruik.",
        "Données diffusées sous licence Exemple 2.0",
        "Dati rilasciati con licenza Esempio",
    ],
)
def test_what_grants_a_licence(text):
    assert grants_licence([text])
    assert len(read(license=text).license) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("All rights reserved", "Copyright 2020 MIT", "Restricted access", "notspecified"),
        *("Other (Open)", "License Not Specified", "license", "No licence", "Auf Anfrage"),
        *("https://open-access.net/", "info:eu-repo/semantics/openAccess"),
        "http://rightsstatements.org/vocab/InC/1.0/",
        "http://dcat-ap.de/def/licenses/other-closed",
        "Licence terms and conditions apply",
        "A licence must be bought from the Ordnance Survey",
        "Use requires a Commercial Licence, contact the owner",
        "Data access is restricted (moratorium, license constraints)",
        "The data are not in the public domain.",
        "These data are not released under a Creative Commons licence",
        "CC BY does not apply to this dataset",
        "All rights reserved. The metadata are CC0.",
        "The metadata are under\n      CC0",
        "Die Metadaten dieses Datensatzes stehen unter CC0",
        "Metadata, including abstracts, are in the public domain",
        "The accompanying article is published under CC BY 4.0",
    ],
)
def test_what_grants_none_is_kept_as_a_condition(text):
    assert not grants_licence([text])
    dataset = read(license=text)
    assert (dataset.license, dataset.conditions_of_access) == ((), (text,))


@pytest.mark.parametrize(
    "text",
    ["Metadata: CC0. Data: CC BY 4.0", "The data are CC BY 4.0, while the metadata are CC0"],
)
def test_of_two_licences_in_one_text_the_datas_counts(text):
    dataset = read(license=text)
    [licence] = dataset.license
    assert "CC BY 4.0" in licence.name and "CC0" not in licence.name
    assert dataset.conditions_of_access == (text,)


@pytest.mark.parametrize(
    "text",
    [
        "Niet beschikbaar volgens de Modellicentie Gratis Hergebruik.",
        "Ces données ne sont pas diffusées sous licence Exemple",
        "Los metadatos se publican bajo la licencia Ejemplo",
        "Accès sous licence uniquement",
    ],
)
def test_other_languages_withhold_a_licence_too(text):
    assert not grants_licence([text])


def test_the_address_of_a_restriction_is_no_licence():
    terms = {"name": "Restricted access", "url": "https://rdi.example/data/1#license"}
    assert read(license=terms).license == ()
    assert len(read(license=terms | {"url": CC_BY}).license) == 1


def test_an_address_belongs_to_the_words_beside_it():
    assert read(license={"name": "The metadata are free under CC0", "url": CC0}).license == ()
    assert read(license={"name": "Licence of the metadata", "url": CC0}).license == ()
    assert read(license={"name": "Open access", "url": CC0}).license[0].url == CC0
    assert read(license=f"Attribution 4.0 ({CC_BY}).").license[0].url == CC_BY


def test_a_field_for_the_licence_may_hold_an_unknown_one():
    assert read(license="https://rdi.example/terms").license[0].url == "https://rdi.example/terms"
    full_text = "Copyright Eva Kern. All rights reserved.\nPermission is hereby granted. " * 4
    assert read(license={"text": full_text}).license
    legal_code = "CC BY 4.0\n\n" + "This is not a trademark licence of Creative Commons. " * 30
    assert read(license={"text": legal_code}).license[0].name == "CC BY 4.0"


def test_a_licence_is_found_on_all_files_or_among_the_terms():
    files = [{"contentUrl": f"https://rdi.example/{name}", "license": CC_BY} for name in "ab"]
    assert read(distribution=files).license[0].url == CC_BY
    assert read(distribution=[*files, {"contentUrl": "https://rdi.example/c"}]).license == ()
    assert read(usageInfo=["Cite us", CC_BY]).license[0].url == CC_BY


@pytest.mark.parametrize(
    ("fields", "doi"),
    [
        ({"identifier": [OWN, f"https://doi.org/{OWN.upper()}"]}, OWN),
        ({"identifier": [PAPER, OWN], "url": f"https://rdi.example/d?id=doi:{OWN}"}, OWN),
        ({"identifier": PAPER, "@id": f"https://doi.org/{OWN}"}, OWN),
        ({"identifier": OWN, "sameAs": f"https://doi.org/{PAPER}"}, OWN),
        ({"identifier": [OWN, f"{OWN}.v2"]}, f"{OWN}.v2"),
        ({"identifier": [{"name": "DOI of the article", "value": PAPER}, OWN]}, OWN),
        ({"identifier": OWN, "citation": f"Kern (2020): Oat yields. doi:{OWN}"}, OWN),
        ({"identifier": [PAPER, OWN]}, None),
        ({"sameAs": [f"https://doi.org/{PAPER}", f"https://doi.org/{OWN}"]}, None),
        ({"identifier": PAPER, "isPartOf": {"@id": f"https://doi.org/{PAPER}"}}, None),
        (
            {
                "sameAs": f"https://doi.org/{PAPER}",
                "citation": {"@type": "ScholarlyArticle", "name": "On oats", "identifier": PAPER},
            },
            None,
        ),
        ({"citation": {"name": "Oat yields", "identifier": PAPER}}, None),
    ],
)
def test_the_datasets_own_doi(fields, doi):
    dataset = read(**fields)
    assert dataset.doi == doi
    assert (PAPER in str(fields)) == (PAPER.encode() in crate_of(dataset))


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ({"geo": {"box": "-10 190 10 200"}}, [(-10, -170, 10, -160)]),
        ({"geo": {"box": "-10 170 10 200"}}, [(-10, 170, 10, -160)]),
        ({"geo": {"box": "0 0.25 9 359.75"}}, [(0, -180, 9, -0.25), (0, 0.25, 9, 180)]),
        ({"geo": {"box": "-90.004 -180.004 90.004 180.004"}}, [(-90, -180, 90, 180)]),
        ({"geo": {"latitude": "35°30' S", "longitude": "13,5 E"}}, [(-35.5, 13.5, -35.5, 13.5)]),
        ({"geo": {"latitude": "20", "longitude": "205"}}, [(20, -155, 20, -155)]),
        ({"geo": {"circle": "52.1 13.2 500"}}, [(52.1, 13.2, 52.1, 13.2)]),
        ("name=Farm; northlimit=52; southlimit=51; westlimit=11; eastlimit=12", [(51, 11, 52, 12)]),
        ("North 90.0, South -90.0, East 180.0, West -180.0", [(-90, -180, 90, 180)]),
        ("LATITUDE: 52.18 * LONGITUDE: 0.83 * ELEVATION: 5 m", [(52.18, 0.83, 52.18, 0.83)]),
        ("11,51,12,52", [(51, 11, 52, 12)]),
        ("MULTIPOINT (11 51, 12 52)", [(51, 11, 51, 11), (52, 12, 52, 12)]),
        ("POLYGON Z ((11 51 0, 12 51 0, 12 52 0))", [(51, 11, 52, 12)]),
        ("SRID=4326;POINT(11 51)", [(51, 11, 51, 11)]),
        ("<urn:ogc:def:crs:EPSG::4258> POINT(51 11)", [(51, 11, 51, 11)]),
        # Zone 32's central meridian is 9° east, and Gauss-Krüger has the northing first.
        ("SRID=25832;POINT(500000 0)", [(0, 9, 0, 9)]),
        ("<urn:ogc:def:crs:EPSG::31467> POINT(5540279 3500000)", [(49.999, 8.999, 49.999, 8.999)]),
        ("North Rhine-Westphalia 2019", []),
    ],
)
def test_a_place_in_any_notation_is_a_box_in_degrees(place, expected):
    dataset = read(spatialCoverage=place)
    assert (boxes(dataset), dataset.notes) == (expected, ())


@pytest.mark.parametrize(
    ("geo", "fault"),
    [
        ({"box": "-90 180 90 -180"}, "swapped"),
        ({"box": "0 0 0 0"}, "no place"),
        ({"box": "5700000 400000 5800000 500000"}, "not degrees"),
        ({"latitude": "116.1", "longitude": "-32"}, "not degrees"),
        ({"polygon": "51 11 52"}, "not pairs"),
        ("POLYGON((11 51, 12", "not valid WKT"),
        ("POINT(1e999 5)", "not"),
        ("SRID=99999;POINT(11 51)", "EPSG:99999 is not known"),
    ],
)
def test_a_shape_that_cannot_be_right_is_no_area_and_gives_a_note(geo, fault):
    dataset = read(spatialCoverage={"geo": geo})
    assert boxes(dataset) == []
    assert fault in dataset.notes[0]


@given(st.integers(0, 359), st.integers(1, 360), st.integers(-180, 179))
def test_a_box_up_to_360_covers_the_same_meridians(west, width, meridian):
    east = min(west + width, 360)
    found = boxes(read(spatialCoverage={"geo": {"box": f"1 {west} 2 {east}"}}))
    at = meridian + 0.5
    is_covered = any(w < at < e if w <= e else at > w or at < e for _, w, _, e in found)
    assert is_covered == (west < at % 360 < east)


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        *((text, ["2004/.."]) for text in ("2004/None", "2004/9999-12-31", "seit 2004")),
        *((text, ["2004/.."]) for text in ("2004 - Present", "2004-ongoing", "2004 onwards")),
        *((text, ["2004/2010"]) for text in ("from 2004 to 2010", "Time period: 2004--2010")),
        ("name=Trial; start=2004; end=2010;", ["2004/2010"]),
        ("0001-01-01T00:00:00/2010", ["../2010"]),
        ("until 2010", ["../2010"]),
        ("2004-01-01/None-12-31", ["2004-01-01/.."]),
        ("-01-01/2010-12-31", ["../2010-12-31"]),
        ("2004-05-01-2010-06-30", ["2004-05-01/2010-06-30"]),
        ("2004-00-00/2010-06-00", ["2004/2010-06"]),
        ("05.2004 - 06.2010", ["2004-05/2010-06"]),
        ({"@type": "time:Instant", "time:inXSDDate": "2004-05-01"}, ["2004-05-01"]),
        ("1990s", ["1990/1999"]),
        ("Holocene", ["Holocene"]),
        *((text, []) for text in ("None/None", "../..", "unknown")),
    ],
)
def test_open_ends_and_placeholders(text, periods):
    assert list(read(temporalCoverage=text).temporal_coverage) == periods


def test_a_period_that_ends_before_it_starts_gives_a_note():
    assert "ends before" in read(temporalCoverage="2022-11-03/2018").notes[0]
    assert read(temporalCoverage="2018-11-03/2018").notes == ()


@pytest.mark.parametrize(
    ("language", "tags"),
    [
        *((text, ["de"]) for text in ("ger", "deu", "DE", "Deutsch", "German")),
        ("http://publications.europa.eu/resource/authority/language/NLD", ["nl"]),
        ({"@type": "Language", "name": "Spanish", "alternateName": "es"}, ["es"]),
        ("en_US", ["en-US"]),
        ("eng; CAN", ["en"]),
        ("German, English (partly)", ["de", "en"]),
        *((text, []) for text in ("other", "und", "unknown", "Python")),
    ],
)
def test_a_language_is_a_bcp_47_tag(language, tags):
    dataset = read(inLanguage=language)
    assert list(dataset.in_language) == tags
    assert "Language, as given" in dict(dataset.details)


@pytest.mark.parametrize(
    "types",
    [
        *(["Text"], ["Software"], ["DataPaper"], ["Other", "Conference poster"], ["service"]),
        ["http://purl.org/coar/resource_type/c_93fc"],
        ["http://purl.org/dc/dcmitype/Text", "Metadata schema"],
        ["doc-type:Abschlussbericht"],
    ],
)
def test_what_is_no_dataset(types):
    assert is_other_work(types)


@pytest.mark.parametrize(
    "types", [[], ["Other"], ["Image"], ["Dataset", "Report"], ["Text", "survey data"]]
)
def test_what_may_be_a_dataset(types):
    assert not is_other_work(types)


@pytest.mark.parametrize(
    ("name", "given", "family", "families"),
    [
        ("Oat Genome Consortium (OGC)", "Oat Genome Consortium", "(OGC)", [None]),
        ("Kern EAM and Lind O", "EAM and Lind O", "Kern", ["Kern", "Lind"]),
    ],
)
def test_name_parts_that_are_not_one_persons_are_left_out(name, given, family, families):
    dataset = read(
        author={"@type": "Person", "name": name, "givenName": given, "familyName": family}
    )
    assert [getattr(one.agent, "family_name", None) for one in dataset.contacts] == families
    assert name in dataset.notes[0]
