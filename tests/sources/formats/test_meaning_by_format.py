"""What each format says in its own way reaches the description's fields."""

import pytest

from arcdock.crate.graph import Graph
from arcdock.dataset.description import describe
from arcdock.dataset.model import Organization
from arcdock.dataset.places import box_of
from arcdock.sources.formats import page
from arcdock.sources.protocols.saved import records_in
from arcdock.sources.records import Document
from benchmarks.catalogues import iso_record
from tests.sources.shapes import html, simple

GML = 'xmlns:g="http://www.opengis.net/gml/3.2"'
DOI = "10.5072/soil.1"


def datasets_in(text):
    records = records_in(Document("file", text.encode()))
    nodes = [node for one in records for node in one.format(Document(one.url, one.body))]
    return [describe(Graph([node]), node, "id") for node in nodes]


def boxes(dataset):
    found = (box_of(geo) for place in dataset.spatial_coverage for geo in place.geo)
    return sorted(tuple(round(side, 3) for side in box) for box in found)


def wrapped(path, content):
    for name in reversed(path.split("/")):
        content = f"<{name}>{content}</{name}>"
    return content


def text(name, value):
    return wrapped(f"{name}/CharacterString", value)


def iso(about="", record=""):
    title = wrapped("citation/CI_Citation", text("title", "Soil map"))
    identification = wrapped("identificationInfo/MD_DataIdentification", title + about)
    [dataset] = datasets_in(f"<MD_Metadata {GML}>{identification}{record}</MD_Metadata>")
    return dataset


def dublin_core(content, namespaces=""):
    title = '<title xmlns="http://purl.org/dc/elements/1.1/">Soil map</title>'
    [dataset] = datasets_in(f"<Record {namespaces}>{title}{content}</Record>")
    return dataset


def dcat(statements):
    prefixes = "@prefix d: <http://www.w3.org/ns/dcat#> . @prefix t: <http://purl.org/dc/terms/> ."
    return datasets_in(f"{prefixes} <https://x.test/1> a d:Dataset; t:title 'Soil'; {statements} .")


@pytest.mark.parametrize(
    "geometry",
    [
        "<g:LineString><g:posList>11 51 12 52</g:posList></g:LineString>",
        '<g:LineString srsName="EPSG:4326"><g:coordinates>11,51,0 12,52,0</g:coordinates>'
        "</g:LineString>",
        '<g:Polygon srsName="http://www.opengis.net/def/crs/EPSG/0/4258" srsDimension="3">'
        "<g:LinearRing><g:posList>51 11 9 52 11 9 52 12 9 51 11 9</g:posList></g:LinearRing>"
        "</g:Polygon>",
        '<g:Envelope srsName="urn:ogc:def:crs:OGC:1.3:CRS84"><g:lowerCorner>11 51</g:lowerCorner>'
        "<g:upperCorner>12 52</g:upperCorner></g:Envelope>",
        '<g:LineString srsName="urn:ogc:def:crs:EPSG::3857"><g:pos>1224514 6621294</g:pos>'
        "<g:pos>1335834 6800125</g:pos></g:LineString>",
        # Degrees, whatever it says.
        '<g:LineString srsName="urn:ogc:def:crs:EPSG::3857"><g:posList>11 51 12 52</g:posList>'
        "</g:LineString>",
    ],
    ids=range(6),
)
def test_gml_has_the_axis_order_of_its_system(geometry):
    path = "extent/EX_Extent/geographicElement/EX_BoundingPolygon/polygon"
    assert boxes(iso(wrapped(path, geometry))) == [(51, 11, 52, 12)]


def test_the_records_box_tells_a_polygons_axis_order():
    line = f"<g:LineString {GML}><g:posList>51 11 52 12</g:posList></g:LineString>"
    extent = wrapped("extent/EX_Extent/geographicElement/EX_BoundingPolygon/polygon", line)
    end = "</MD_DataIdentification>"
    [dataset] = datasets_in(iso_record(1).replace(end, extent + end))
    assert boxes(dataset) == [(51, 11, 52, 12)] * 2


def test_gml_in_dcat():
    corners = "<gml:lowerCorner>11 51</gml:lowerCorner><gml:upperCorner>12 52</gml:upperCorner>"
    [dataset] = dcat(f"t:spatial [ d:bbox '<gml:Envelope>{corners}</gml:Envelope>' ]")
    assert boxes(dataset) == [(51, 11, 52, 12)]


@pytest.mark.parametrize(
    ("name", "crs", "lower", "upper"),
    [
        ("BoundingBox", "urn:x-ogc:def:crs:EPSG:6.11:4326", "51 11", "52 12"),
        ("WGS84BoundingBox", "", "11 51", "12 52"),
        ("BoundingBox", "urn:ogc:def:crs:EPSG::25832", "12 51", "11 52"),  # GeoNetwork's.
    ],
)
def test_the_box_of_a_csw_record(name, crs, lower, upper):
    corners = wrapped("LowerCorner", lower) + wrapped("UpperCorner", upper)
    assert boxes(dublin_core(f'<{name} crs="{crs}">{corners}</{name}>')) == [(51, 11, 52, 12)]


def test_a_number_that_is_no_latitude_tells_the_axis_order_of_a_box():
    corners = wrapped("LowerCorner", "-40 110") + wrapped("UpperCorner", "-10 150")
    box = f'<BoundingBox crs="EPSG:4326">{corners}</BoundingBox>'
    assert boxes(dublin_core(box)) == [(-40, 110, -10, 150)]


@pytest.mark.parametrize(
    ("of_contributor", "of_name"),
    [('contributorType="HostingInstitution"', ""), ("", 'nameType="organizational"')],
)
def test_datacite_marks_an_organisation_in_several_ways(of_contributor, of_name):
    name = f"<contributorName {of_name}>Green Meadow</contributorName>"
    people = wrapped("contributors", f"<contributor {of_contributor}>{name}</contributor>")
    [dataset] = datasets_in(wrapped("resource", wrapped("titles/title", "Soil") + people))
    assert [one.agent for one in dataset.contacts] == [Organization("Green Meadow")]


@pytest.mark.parametrize(
    ("coverage", "names", "periods"),
    [
        ("Saxony, Germany, 2015-2018", ["Saxony, Germany"], ("2015/2018",)),
        ("Holocene", [], ("Holocene",)),
        ("LATITUDE: 51 * LONGITUDE: 11 * DATE/TIME START: 2005-01-01", [None], ("2005-01-01/..",)),
    ],
)
def test_one_coverage_may_be_place_and_period(coverage, names, periods):
    dataset = dublin_core(wrapped("coverage", coverage))
    assert [one.name for one in dataset.spatial_coverage] == names
    assert dataset.temporal_coverage == periods


@pytest.mark.parametrize(("title", "doi"), [("Soil map", DOI), ("On mapping", None)])
def test_a_cited_doi_is_the_datasets_only_under_its_title(title, doi):
    line = f"Kern, E. 2019. {title}. Example Press. https://doi.org/{DOI}"
    assert dublin_core(wrapped("identifier", line)).doi == doi


@pytest.mark.parametrize(
    ("name", "protocol", "doi"),
    [
        ("Digital Object Identifier (DOI)", "WWW:LINK", DOI),
        ("Soil map", "WWW:LINK", DOI),
        ("", "DOI", DOI),
        ("", "WWW:LINK", None),
        ("Kern 2020, Geoderma", "DOI", None),
        ("DOI of the paper", "DOI", None),
    ],
)
def test_an_iso_link_must_say_that_its_doi_is_the_datasets(name, protocol, doi):
    link = text("linkage", f"https://doi.org/{DOI}") + text("name", name)
    path = "distributionInfo/D/transferOptions/T/onLine/R"
    dataset = iso(record=wrapped(path, link + text("protocol", protocol)))
    assert (dataset.doi, dataset.distribution) == (doi, ())


def test_html_in_a_description_does_not_make_a_record_a_page():
    markup = "<![CDATA[<html><body>Cores</body></html>]]>"
    assert dublin_core(wrapped("description", markup)).description == "Cores"


def test_openaires_alternate_identifier_is_the_datasets_doi():
    relation = wrapped("relation", f"info:eu-repo/semantics/altIdentifier/doi/{DOI}")
    assert dublin_core(relation + wrapped("relation", "10.5555/paper.1")).doi == DOI


def test_datacites_own_doi_beats_an_alternate_one():
    other = wrapped("alternateIdentifiers/alternateIdentifier", "10.5555/old.1")
    content = wrapped("identifier", DOI) + wrapped("titles/title", "Soil") + other
    assert datasets_in(wrapped("resource", content))[0].doi == DOI


def test_iso_19115_3_is_read_like_iso_19139():
    def code(name, value):
        return f'<{name}><Code codeListValue="{value}"/></{name}>'

    people = "".join(
        wrapped("individual/CI_Individual", text("name", name)) for name in ("Eva Kern", "Ole Lind")
    )
    party = wrapped("party/CI_Organisation", text("name", "Soil Institute") + people)
    licence = text("title", "Attribution") + wrapped(
        "onlineResource/R", text("linkage", "https://creativecommons.org/licenses/by/4.0/")
    )
    dataset = iso(
        wrapped("pointOfContact/CI_Responsibility", code("role", "author") + party)
        + wrapped("resourceConstraints/MD_LegalConstraints/reference/CI_Citation", licence)
        + wrapped("defaultLocale/PT_Locale", code("language", "fre")),
        wrapped("metadataIdentifier/MD_Identifier", text("code", "soil-1")),
    )
    assert [(one.agent.name, one.agent.affiliation[0].name) for one in dataset.contacts] == [
        ("Eva Kern", "Soil Institute"),
        ("Ole Lind", "Soil Institute"),
    ]
    assert [one.name for one in dataset.license] == ["Attribution"]
    assert (dataset.in_language, dataset.other_identifiers) == (("fr",), ("soil-1",))


def test_the_swiss_and_canadian_ways_to_name_a_person_and_a_role():
    party = text("individualFirstName", "Eva") + text("individualLastName", "von Kern")
    role = '<role><Code codeListValue="RI_413">originator; créateur</Code></role>'
    [contact] = iso(wrapped("pointOfContact/CHE_CI_ResponsibleParty", party + role)).contacts
    assert (contact.agent.family_name, contact.parts) == ("von Kern", ("creator",))


def test_software_is_passed_over_in_every_format():
    title = '<title xmlns="http://purl.org/dc/elements/1.1/">A model</title>'
    records = [
        iso_record(1, level="software"),
        wrapped("dc", title + wrapped("type", "Software")),
        wrapped("resource", '<titles/><resourceType resourceTypeGeneral="Software"/>'),
        wrapped("mods", wrapped("genre", "software")),
        '{"@id": "frl:1", "title": ["A model"], "catalogId": "1", "contentType": "software"}',
    ]
    assert [datasets_in(record) for record in records] == [[]] * len(records)
    assert dcat("t:type <http://purl.org/dc/dcmitype/Software>") == []


def found_on_page(document):
    url = "https://rdi.example/data"
    return [
        one.node["name"] for one in page.read(Document(url, html(document).encode(), listed_as=url))
    ]


def test_a_type_may_have_spaces_round_it():
    assert len(found_on_page(simple("a") | {"@type": " Dataset\n"})) == 1


def test_a_listed_page_gives_the_datasets_that_its_catalog_describes():
    full = {"@type": "Dataset", "name": "a", "url": "/a", "description": "Cores"}
    pageless = {"@type": "Dataset", "name": "b", "identifier": "b"}
    link = {"@type": "Dataset", "name": "c", "url": "/c"}
    catalog = {"@type": "DataCatalog", "dataset": [full, pageless, link]}
    assert found_on_page(catalog) == [["a"], ["b"]]


def test_a_code_whose_value_is_its_lists_address_is_known_by_its_text():
    role = '<role><Code codeListValue="https://codes.example/">author</Code></role>'
    [contact] = iso(wrapped("pointOfContact/P", text("individualName", "Eva Kern") + role)).contacts
    assert contact.parts == ("creator",)


def test_a_format_that_has_an_address_is_no_link():
    anchor = (
        '<name><A xmlns:x="http://www.w3.org/1999/xlink" x:href="https://x.test/f">CSV</A></name>'
    )
    dataset = iso(record=wrapped("distributionInfo/D/distributionFormat/F", anchor))
    assert (dataset.encoding_format, dataset.distribution) == (("CSV", "https://x.test/f"), ())
