import pytest

from arcdock.sources.formats import mods
from arcdock.sources.records import Document, GoneError

CODES = "https://example.org/classifications"
TWIN = 'altRepGroup="a" contentType="text/xml" altFormat="data:text/xml;base64,PGEvPg"'
RECORD = f"""<mycoreobject ID="mir_mods_1" xmlns:xlink="http://www.w3.org/1999/xlink"><metadata>
<m:mods xmlns:m="http://www.loc.gov/mods/v3">
  <m:relatedItem type="references" xlink:href="mir_mods_2" xlink:type="simple">
    <m:titleInfo><m:title>A paper</m:title></m:titleInfo><m:genre valueURI="{CODES}/g#article"/>
    <m:name type="personal"><m:displayForm>Meier, Kai</m:displayForm></m:name>
    <m:identifier type="doi">10.5072/paper</m:identifier>
  </m:relatedItem>
  <m:classification generator="genres2marcgt" authority="marcgt">database</m:classification>
  <m:classification displayLabel="sdnb" authority="sdnb">630</m:classification>
  <m:genre type="intern" valueURI="{CODES}/genres#research_data"/>
  <m:titleInfo type="alternative" xlink:type="simple"><m:title>Moths</m:title></m:titleInfo>
  <m:titleInfo {TWIN} xlink:type="simple"/>
  <m:titleInfo altRepGroup="a" xml:lang="en" xlink:type="simple">
    <m:nonSort>The</m:nonSort><m:title>moths of Lake Oster</m:title></m:titleInfo>
  <m:abstract {TWIN}/><m:abstract altRepGroup="a" xlink:type="simple">Nightly counts.</m:abstract>
  <m:name type="personal" xlink:type="simple"><m:displayForm>Berg, Ida</m:displayForm>
    <m:namePart type="family">Berg</m:namePart><m:namePart type="given">Ida</m:namePart>
    <m:role><m:roleTerm valueURI="{CODES}/roles#main_author"/>
      <m:roleTerm type="code">aut</m:roleTerm></m:role><m:affiliation>Field Station</m:affiliation>
    <m:nameIdentifier type="gnd" typeURI="https://d-nb.info/gnd/">123</m:nameIdentifier>
    <m:nameIdentifier type="orcid">0000-0002-1825-0097</m:nameIdentifier></m:name>
  <m:name type="corporate"><m:namePart>Moth Society</m:namePart>
    <m:role><m:roleTerm>edt</m:roleTerm></m:role></m:name>
  <m:name type="corporate" valueURI="{CODES}/institutes#G">
    <m:role><m:roleTerm>his</m:roleTerm></m:role></m:name>
  <m:identifier type="doi">10.5072/moths</m:identifier>
  <m:identifier type="doi" invalid="yes">10.5072/typo</m:identifier>
  <m:originInfo eventType="publication"><m:publisher>Archive</m:publisher>
    <m:dateIssued encoding="w3cdtf">2025-03-04</m:dateIssued></m:originInfo>
  <m:accessCondition type="use and reproduction" xlink:href="{CODES}/mir_licenses#cc_by-sa_4.0"/>
  <m:accessCondition type="restriction on access" xlink:href="{CODES}/mir_access#unlimited"/>
  <m:language><m:languageTerm authority="rfc5646" type="code">en</m:languageTerm></m:language>
  <m:subject xlink:type="simple"><m:topic>moths</m:topic><m:topic>light traps</m:topic>
    <m:geographic authority="gnd" valueURI="https://d-nb.info/gnd/4">Halle</m:geographic>
    <m:temporal point="start">2001</m:temporal><m:temporal point="end">2003</m:temporal></m:subject>
  <m:note>Counted at dawn</m:note>
</m:mods></metadata>
<service><servflags><servflag type="createdby">an-account</servflag></servflags>
<servstates><servstate categid="published"/></servstates></service></mycoreobject>"""


def read(text):
    return mods.read(Document("https://example.org/mir/api/v2/objects/mir_mods_1", text.encode()))


def doi(value):
    return {"@type": "PropertyValue", "propertyID": "doi", "value": value}


def test_a_mycore_object_becomes_schema_org():
    [dataset] = read(RECORD)
    assert dataset == {
        "@type": "Dataset",
        "identifier": [doi("10.5072/moths"), "mir_mods_1"],
        "url": "https://example.org/mir/receive/mir_mods_1",
        "name": "The moths of Lake Oster",
        "alternateName": "Moths",
        "description": "Nightly counts.",
        "additionalType": "research_data",
        "classification": "sdnb: 630",
        "creator": {
            "@type": "Person",
            "name": "Berg, Ida",
            "givenName": "Ida",
            "familyName": "Berg",
            "affiliation": "Field Station",
            "identifier": ["https://d-nb.info/gnd/123", "https://orcid.org/0000-0002-1825-0097"],
        },
        "contributor": {"@type": "Organization", "name": "Moth Society", "roleName": "editor"},
        "institution": f"{CODES}/institutes#G",
        "publisher": "Archive",
        "datePublished": "2025-03-04",
        "license": {
            "@type": "CreativeWork",
            "name": "CC BY-SA 4.0",
            "url": "https://creativecommons.org/licenses/by-sa/4.0/",
        },
        "conditionsOfAccess": {"@type": "CreativeWork", "name": "unlimited"},
        "inLanguage": "en",
        "keywords": ["moths", "light traps"],
        "spatialCoverage": {"@type": "Place", "name": "Halle", "url": "https://d-nb.info/gnd/4"},
        "temporalCoverage": "2001/2003",
        "citation": {
            "@type": "CreativeWork",
            "name": "A paper",
            "author": {"@type": "Person", "name": "Meier, Kai"},
            "identifier": doi("10.5072/paper"),
        },
        "note": "Counted at dawn",
    }


def test_reserved_rights_are_no_licence():
    assert "license" not in read(RECORD.replace("cc_by-sa_4.0", "rights_reserved"))[0]


def test_an_article_is_passed_over():
    assert read(RECORD.replace("#research_data", "#article")) == []


@pytest.mark.parametrize("state", ["deleted", "blocked", "submitted"])
def test_what_is_not_published_is_gone(state):
    with pytest.raises(GoneError):
        read(RECORD.replace('"published"', f'"{state}"'))
