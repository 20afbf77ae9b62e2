import pytest

from arcdock.sources.formats.datacite import read
from arcdock.sources.records import Document


def datasets_of(content):
    wrapped = f"<oai_datacite><payload><resource>{content}</resource></payload></oai_datacite>"
    return read(Document("", wrapped.encode()))


def test_a_record_becomes_schema_org():
    [dataset] = datasets_of("""
      <identifier identifierType="DOI">10.5072/1</identifier>
      <titles><title titleType="Subtitle">Part one</title>
        <title xml:lang="de">Böden</title></titles>
      <creators><creator><creatorName nameType="Organizational">Soil Lab</creatorName>
        <nameIdentifier nameIdentifierScheme="ISNI">0000 0001</nameIdentifier></creator></creators>
      <contributors><contributor contributorType="DataCurator">
        <contributorName>Lind, Ada</contributorName><familyName>Lind</familyName>
        <affiliation affiliationIdentifier="https://ror.org/1">Halle</affiliation>
      </contributor></contributors>
      <publicationYear>2021</publicationYear>
      <dates><date dateType="Issued">2021-03-04</date><date dateType="Valid">2030</date></dates>
      <subjects><subject>clay, heavy</subject></subjects>
      <rightsList><rights rightsURI="info:eu-repo/semantics/openAccess"/>
        <rights rightsURI="https://creativecommons.org/licenses/by/4.0/"/></rightsList>
      <descriptions><description descriptionType="Methods">Augers</description>
        <description descriptionType="Abstract">One<br/>Two</description></descriptions>
      <relatedIdentifiers><relatedIdentifier relatedIdentifierType="DOI"
        relationType="IsVersionOf">10.5072/all</relatedIdentifier></relatedIdentifiers>""")
    isni = {"@type": "PropertyValue", "propertyID": "ISNI", "value": "0000 0001"}
    assert dataset == {
        "@type": "Dataset",
        "identifier": {"@type": "PropertyValue", "propertyID": "DOI", "value": "10.5072/1"},
        "name": {"@value": "Böden", "@language": "de"},
        "alternativeHeadline": "Part one",
        "creator": {"@type": "Organization", "name": "Soil Lab", "identifier": isni},
        "contributor": {
            "@type": "Person",
            "name": "Lind, Ada",
            "familyName": "Lind",
            "roleName": "DataCurator",
            "affiliation": {
                "@type": "Organization",
                "name": "Halle",
                "identifier": "https://ror.org/1",
            },
        },
        "datePublished": "2021-03-04",
        "dateValid": "2030",
        "keywords": ["clay, heavy"],
        "conditionsOfAccess": {"@type": "CreativeWork", "url": "info:eu-repo/semantics/openAccess"},
        "license": {"@type": "CreativeWork", "url": "https://creativecommons.org/licenses/by/4.0/"},
        "description": "One\nTwo",
        "methods": "Augers",
        "isVersionOf": {"@type": "CreativeWork", "identifier": "10.5072/all"},
    }


@pytest.mark.parametrize(
    "sides",
    [
        "51 11 52 12",
        "<westBoundLongitude>11</westBoundLongitude><eastBoundLongitude>12</eastBoundLongitude>"
        "<southBoundLatitude>51</southBoundLatitude><northBoundLatitude>52</northBoundLatitude>",
    ],
)
def test_a_box_of_kernel_3_or_4(sides):
    place = f"<geoLocation><geoLocationBox>{sides}</geoLocationBox></geoLocation>"
    [dataset] = datasets_of(f"<geoLocations>{place}</geoLocations>")
    assert dataset["spatialCoverage"]["geo"]["box"] == "51 11 52 12"


@pytest.mark.parametrize(
    ("general", "own", "count"),
    [("JournalArticle", "", 0), ("Text", "Thesis", 0), ("Dataset", "Review", 1), ("Image", "", 1)],
)
def test_publications_are_no_datasets(general, own, count):
    kind = f'<resourceType resourceTypeGeneral="{general}">{own}</resourceType>'
    assert len(datasets_of(kind)) == count


def test_a_publisher_in_plain_text_is_there_once():
    [dataset] = datasets_of("<publisher>Seed Bank</publisher>")
    assert dataset["publisher"] == {"@type": "Organization", "name": "Seed Bank"}
