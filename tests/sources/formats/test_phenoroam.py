from arcdock.sources.formats.phenoroam import read
from arcdock.sources.records import Document

URL = "https://example.org/geonetwork/srv/eng/oaipmh?verb=GetRecord&identifier=17"
RECORD = """<metadataDataset xmlns="http://www.phenorob.de/">
  <blockMetadataElement><itemUUID>u-1</itemUUID></blockMetadataElement>
  <blockGeneral><itemDataSetTitle>Barley from above</itemDataSetTitle>
    <listKeywords><itemKeyword>drone</itemKeyword></listKeywords>
    <blockContacts><blockResponsibleContact><blockPerson><itemName>Ada Lind</itemName>
      <itemEmail>ada@example.org</itemEmail></blockPerson></blockResponsibleContact></blockContacts>
    <blockStudyParent><blockStudy><itemTitle>Study</itemTitle>
      <blockInvestigation><itemTitle>Programme</itemTitle></blockInvestigation>
    </blockStudy></blockStudyParent></blockGeneral>
  <blockData><listDatafiles><blockDatafile><itemLink/></blockDatafile>
    <blockDatafile><itemLink>https://example.org/a.zip</itemLink></blockDatafile></listDatafiles>
  </blockData>
  <blockLicense><itemLicense>Ask first</itemLicense><itemNewField>kept</itemNewField></blockLicense>
  <blockGeo><blockBBox><itemBBoxEast>7</itemBBoxEast><itemBBoxWest>6</itemBBoxWest>
    <itemBBoxNorth>51</itemBBoxNorth><itemBBoxSouth>50</itemBBoxSouth></blockBBox></blockGeo>
  <blockTime><choiceTime><blockTimeInterval><itemStartDate>2020-04-02</itemStartDate>
    <itemEndDate>2020-07-23</itemEndDate></blockTimeInterval></choiceTime></blockTime>
</metadataDataset>"""


def test_a_record_becomes_schema_org():
    [dataset] = read(Document(URL, RECORD.encode()))
    programme = {"@type": "CreativeWork", "name": "Programme"}
    assert dataset == {
        "@type": "Dataset",
        "identifier": "u-1",
        "name": "Barley from above",
        "keywords": ["drone"],
        "maintainer": {
            "@type": "Person",
            "name": "Ada Lind",
            "email": "ada@example.org",
            "roleName": "responsible contact",
        },
        "isPartOf": {"@type": "CreativeWork", "name": "Study", "isPartOf": programme},
        "distribution": {"@type": "DataDownload", "contentUrl": "https://example.org/a.zip"},
        "license": {"@type": "CreativeWork", "text": "Ask first"},
        "spatialCoverage": {"@type": "Place", "geo": {"@type": "GeoShape", "box": "50 6 51 7"}},
        "temporalCoverage": "2020-04-02/2020-07-23",
        "newField": "kept",
    }


def test_one_with_no_uuid_is_known_by_its_page():
    [dataset] = read(Document(URL, RECORD.replace("u-1", "").encode()))
    assert dataset["url"] == "https://example.org/geonetwork/srv/eng/catalog.search#/metadata/17"
