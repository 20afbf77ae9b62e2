import json
import random

import pytest
from lxml import etree

from arcdock.sources.formats.iso19139 import read
from arcdock.sources.records import Document, SourceError
from benchmarks.catalogues import iso_record

XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'


def text(name, value):
    return f"<{name}><gco:CharacterString>{value}</gco:CharacterString></{name}>"


def dataset_of(record):
    [dataset] = read(Document("", record.encode()))
    return dataset


def with_more(about="", record=""):
    more = iso_record(1).replace("</MD_DataIdentification>", about + "</MD_DataIdentification>")
    return dataset_of(more.replace("</MD_Metadata>", record + "</MD_Metadata>"))


def test_a_record_becomes_schema_org():
    dataset = dataset_of(iso_record(1))
    assert dataset["creator"][0] == {
        "@type": "Person",
        "name": "Ada Lind",
        "affiliation": {"@type": "Organization", "name": "Institute of Soil Science"},
        "roleName": "author",
        "email": "soil@example.org",
        "address": {"@type": "PostalAddress", "addressLocality": "Halle"},
    }
    expected = {
        "identifier": "trial-1",
        "name": "Trial 1 on yield",
        "datePublished": "2021-03-04",
        "metadataDate": "2024-05-06",
        "license": "CC BY 4.0",
        "temporalCoverage": "2001/2020",
        "spatialCoverage": {"@type": "Place", "geo": {"@type": "GeoShape", "box": "51 11 52 12"}},
    }
    assert {key: dataset[key] for key in expected} == expected
    assert "dateModified" not in dataset


def test_the_order_of_elements_and_the_version_of_gml_do_not_matter():
    root = etree.fromstring(iso_record(1).replace("opengis.net/gml", "opengis.net/gml/3.2"))
    for element in list(root.iter()):
        kinds = sorted({child.tag for child in element})
        random.Random(1).shuffle(kinds)
        element[:] = sorted(element, key=lambda child: kinds.index(child.tag))
    assert dataset_of(etree.tostring(root).decode()) == dataset_of(iso_record(1))


def test_a_date_with_no_type_is_kept_and_given_none():
    dataset = dataset_of(iso_record(1).replace('codeListValue="publication"', ""))
    assert dataset["date"] == "2021-03-04"
    assert "datePublished" not in dataset


def test_every_set_of_keywords_is_kept():
    anchor = f'<keyword><Anchor {XLINK} xlink:href="https://example.org/c1">loam</Anchor></keyword>'
    thesaurus = (
        f"<thesaurusName><CI_Citation>{text('title', 'AGROVOC')}</CI_Citation></thesaurusName>"
    )
    sets = (text("keyword", "clay"), anchor + thesaurus)
    groups = (
        f"<descriptiveKeywords><MD_Keywords>{s}</MD_Keywords></descriptiveKeywords>" for s in sets
    )
    keywords = with_more("".join(groups))["keywords"]
    term = {"name": "loam", "url": "https://example.org/c1", "inDefinedTermSet": "AGROVOC"}
    assert (keywords[0], keywords[-2:]) == ("soil", ["clay", {"@type": "DefinedTerm", **term}])


def test_conditions_are_no_licences_and_a_licence_in_json_is_read():
    licence = json.dumps({"id": "dl-by-de/2.0", "name": "Namensnennung", "url": "https://x.test/l"})
    groups = (
        '<accessConstraints><Code codeListValue="otherRestrictions"/></accessConstraints>'
        + text("otherConstraints", "On request"),
        text("useLimitation", "Not for navigation") + text("otherConstraints", licence),
    )
    dataset = with_more(
        "".join(f"<resourceConstraints><C>{g}</C></resourceConstraints>" for g in groups)
    )
    assert (dataset["conditionsOfAccess"], dataset["usageInfo"]) == (
        "On request",
        "Not for navigation",
    )
    assert dataset["license"][1]["url"] == "https://x.test/l"


@pytest.mark.parametrize("name", ["None", "desk@example.org"])
def test_a_placeholder_or_an_address_is_no_person(name):
    first = dataset_of(iso_record(1).replace("Ada Lind", name))["creator"][0]
    assert (first["@type"], first["name"]) == ("Organization", "Institute of Soil Science")


def test_links_translations_and_what_schema_org_lacks():
    def link(url, more=""):
        return f"<onLine><R><linkage><URL>{url}</URL></linkage>{more}</R></onLine>"

    links = link("https://x.test/a.csv") + link(
        "https://doi.org/10.5072/1", text("protocol", "DOI")
    )
    dataset = with_more(
        """<purpose><PT_FreeText><textGroup><LocalisedCharacterString locale="#locale-DE"
        >Lehre</LocalisedCharacterString></textGroup></PT_FreeText></purpose>""",
        f"<distributionInfo><D><transferOptions><T>{links}</T></transferOptions></D></distributionInfo>"
        + text("parentIdentifier", "10.5072/all")
        + text("language", "ger"),
    )
    assert dataset["identifier"] == ["trial-1", "https://doi.org/10.5072/1"]
    assert dataset["distribution"]["contentUrl"] == "https://x.test/a.csv"
    assert dataset["purpose"] == {"@value": "Lehre", "@language": "de"}
    assert (dataset["isPartOf"], dataset["metadataLanguage"]) == ("10.5072/all", "ger")


@pytest.mark.parametrize("record", ["<MD_Metadata/>", "<html/>"])
def test_what_describes_nothing_is_an_error(record):
    with pytest.raises(SourceError):
        dataset_of(record)


def test_a_service_is_known_by_its_identification_too():
    record = iso_record(1).replace("MD_DataIdentification", "SV_ServiceIdentification")
    assert read(Document("", record.encode())) == []


def test_a_dataset_that_describes_its_services_stays_a_dataset():
    service = f"<SV_ServiceIdentification>{text('abstract', 'WMS')}</SV_ServiceIdentification>"
    dataset = with_more(record=f"<identificationInfo>{service}</identificationInfo>")
    assert (dataset["name"], dataset["service"]) == ("Trial 1 on yield", {"abstract": "WMS"})
