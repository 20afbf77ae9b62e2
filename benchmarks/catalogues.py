"""A catalogue of generated records for each protocol, written from the protocols' specifications.

Each function answers one request, given its query's parameters and the number of records.
"""

import json
from collections.abc import Callable, Iterable, Mapping

type Query = Mapping[str, str]

_PAGE = 100
_WORDS = [
    "soil",
    "yield",
    "barley",
    "nitrogen",
    "tillage",
    "rotation",
    "drought",
    "root",
    "canopy",
    "manure",
]
_ABSTRACT = "Plots of a long-term field trial were sampled in spring and in autumn. " * 8
_ISO = (
    'xmlns="http://www.isotc211.org/2005/gmd" xmlns:gco="http://www.isotc211.org/2005/gco" '
    'xmlns:gml="http://www.opengis.net/gml"'
)


def title_of(number: int) -> str:
    return f"Trial {number} on {_WORDS[number % len(_WORDS)]}"


def _text(name: str, text: str) -> str:
    return f"<{name}><gco:CharacterString>{text}</gco:CharacterString></{name}>"


def _code(name: str, kind: str, value: str) -> str:
    return f'<{name}><{kind} codeList="#{kind}" codeListValue="{value}"/></{name}>'


def _party(name: str, person: str, role: str) -> str:
    return f"""<{name}><CI_ResponsibleParty>{_text("individualName", person)}
        {_text("organisationName", "Institute of Soil Science")}
        <contactInfo><CI_Contact><address><CI_Address>{_text("city", "Halle")}
        {_text("electronicMailAddress", "soil@example.org")}</CI_Address></address></CI_Contact>
        </contactInfo>{_code("role", "CI_RoleCode", role)}</CI_ResponsibleParty></{name}>"""


def iso_record(number: int, level: str = "dataset") -> str:
    sides = {"westBoundLongitude": 11, "eastBoundLongitude": 12}
    sides |= {"southBoundLatitude": 51, "northBoundLatitude": 52}
    box = "".join(f"<{side}><gco:Decimal>{at}</gco:Decimal></{side}>" for side, at in sides.items())
    return f"""<MD_Metadata {_ISO}>{_text("fileIdentifier", f"trial-{number}")}
      {_code("hierarchyLevel", "MD_ScopeCode", level)}
      {_party("contact", "Kim Keller", "pointOfContact")}
      <dateStamp><gco:Date>2024-05-06</gco:Date></dateStamp>
      <identificationInfo><MD_DataIdentification>
        <citation><CI_Citation>{_text("title", title_of(number))}
          <date><CI_Date><date><gco:Date>2021-03-04</gco:Date></date>
          {_code("dateType", "CI_DateTypeCode", "publication")}</CI_Date></date>
        </CI_Citation></citation>{_text("abstract", _ABSTRACT)}
        {_party("pointOfContact", "Ada Lind", "author")}
        {_party("pointOfContact", "Ole Berg", "author")}
        <descriptiveKeywords><MD_Keywords>{"".join(_text("keyword", word) for word in _WORDS)}
        </MD_Keywords></descriptiveKeywords>
        <resourceConstraints><MD_LegalConstraints>{_text("otherConstraints", "CC BY 4.0")}
        </MD_LegalConstraints></resourceConstraints>
        <extent><EX_Extent>
          <geographicElement><EX_GeographicBoundingBox>{box}</EX_GeographicBoundingBox>
          </geographicElement>
          <temporalElement><EX_TemporalExtent><extent><gml:TimePeriod gml:id="t">
            <gml:beginPosition>2001</gml:beginPosition><gml:endPosition>2020</gml:endPosition>
          </gml:TimePeriod></extent></EX_TemporalExtent></temporalElement>
        </EX_Extent></extent>
      </MD_DataIdentification></identificationInfo></MD_Metadata>"""


def csw_results(records: list[str], start: int, total: int) -> str:
    following = start + len(records)
    return f"""<GetRecordsResponse xmlns="http://www.opengis.net/cat/csw/2.0.2">
      <SearchResults numberOfRecordsMatched="{total}" numberOfRecordsReturned="{len(records)}"
        nextRecord="{following if following <= total else 0}">{"".join(records)}</SearchResults>
      </GetRecordsResponse>"""


def csw(query: Query, count: int) -> str:
    start = int(query["startPosition"])
    numbers = range(1, count + 1)[start - 1 :][: int(query["maxRecords"])]
    return csw_results(list(map(iso_record, numbers)), start, count)


def datacite_record(number: int) -> str:
    return f"""<resource xmlns="http://datacite.org/schema/kernel-4">
      <identifier identifierType="DOI">10.5072/trial.{number}</identifier>
      <creators><creator><creatorName>Lind, Ada</creatorName></creator>
        <creator><creatorName>Berg, Ole</creatorName></creator></creators>
      <titles><title>{title_of(number)}</title></titles><publicationYear>2021</publicationYear>
      <resourceType resourceTypeGeneral="Dataset"/>
      <subjects>{"".join(f"<subject>{word}</subject>" for word in _WORDS)}</subjects>
      <descriptions><description descriptionType="Abstract">{_ABSTRACT}</description></descriptions>
      </resource>"""


def oai_reply(content: str) -> str:
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{content}</OAI-PMH>'


def oai_formats(*prefixes: str) -> str:
    formats = (
        f"<metadataFormat><metadataPrefix>{prefix}</metadataPrefix></metadataFormat>"
        for prefix in prefixes
    )
    return oai_reply(f"<ListMetadataFormats>{''.join(formats)}</ListMetadataFormats>")


def oai_record(number: int, metadata: str) -> str:
    header = f"<header><identifier>oai:example.org:{number}</identifier></header>"
    return f"<record>{header}<metadata>{metadata}</metadata></record>"


def oai_list(records: Iterable[str], token: str = "") -> str:
    return oai_reply(f"<ListRecords>{''.join(records)}{token}</ListRecords>")


def oai_pmh(query: Query, count: int) -> str:
    if query["verb"] == "ListMetadataFormats":
        return oai_formats("datacite")
    start = int(query.get("resumptionToken", 0))
    numbers = range(1, count + 1)[start:][:_PAGE]
    token = start + _PAGE if start + _PAGE < count else ""
    return oai_list(
        (oai_record(number, datacite_record(number)) for number in numbers),
        f'<resumptionToken completeListSize="{count}">{token}</resumptionToken>',
    )


def dcat(query: Query, count: int) -> str:
    page = int(query.get("page", 1))
    datasets = [
        {
            "@id": f"https://example.org/dataset/{number}",
            "@type": "dcat:Dataset",
            "dct:title": title_of(number),
            "dct:description": _ABSTRACT,
            "dcat:keyword": _WORDS,
            "dct:creator": [{"foaf:name": "Ada Lind"}, {"foaf:name": "Ole Berg"}],
            "dcat:distribution": {"dcat:downloadURL": {"@id": f"https://example.org/{number}.csv"}},
        }
        for number in range(1, count + 1)[(page - 1) * _PAGE :][:_PAGE]
    ]
    paging: dict[str, object] = {"hydra:totalItems": count}
    if page * _PAGE < count:
        paging["hydra:nextPage"] = f"?page={page + 1}"
    context = {
        "dcat": "http://www.w3.org/ns/dcat#",
        "dct": "http://purl.org/dc/terms/",
        "foaf": "http://xmlns.com/foaf/0.1/",
        "hydra": "http://www.w3.org/ns/hydra/core#",
    }
    return json.dumps({"@context": context, "@graph": [*datasets, paging]})


def regal(query: Query, count: int) -> str:
    records = [
        {
            "@id": f"frl:{number}",
            "title": [title_of(number)],
            "description": [_ABSTRACT],
            "creator": [{"prefLabel": "Lind, Ada"}, {"prefLabel": "Berg, Ole"}],
            "subject": [{"prefLabel": word} for word in _WORDS],
        }
        for number in range(1, count + 1)[int(query["from"]) : int(query["until"])]
    ]
    return json.dumps(records)


def solr(query: Query, count: int) -> str:
    numbers = range(1, count + 1)[int(query["start"]) :][: int(query["rows"])]
    documents = [{"id": f"mods_{number}"} for number in numbers]
    return json.dumps({"response": {"numFound": count, "docs": documents}})


def landing_page(solr_id: str) -> str:
    dataset = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": title_of(int(solr_id.removeprefix("mods_"))),
        "description": _ABSTRACT,
        "keywords": _WORDS,
        "creator": [{"name": "Ada Lind"}, {"name": "Ole Berg"}],
    }
    return f'<html><script type="application/ld+json">{json.dumps(dataset)}</script></html>'


def mycore(query: Query, count: int) -> str:
    """As MCRRestObjects.listObjects, on a server whose own limit is 100."""
    after = int(query.get("after_id", "_0").rpartition("_")[2])
    numbers = range(after + 1, count + 1)[: min(int(query.get("limit", 1000)), _PAGE)]
    entries = (
        f'<mycoreobject id="mir_mods_{number:08}" lastModified="2024-05-06T07:08:09Z"/>'
        for number in numbers
    )
    return f"<mycoreobjects>{''.join(entries)}</mycoreobjects>"


def mycore_object(id: str) -> str:
    number = int(id.rpartition("_")[2])
    names = "".join(
        f'<name type="personal"><displayForm>{name}</displayForm></name>'
        for name in ("Lind, Ada", "Berg, Ole")
    )
    return f"""<mycoreobject ID="{id}"><metadata><def.modsContainer><modsContainer>
      <mods xmlns="http://www.loc.gov/mods/v3">{names}<abstract>{_ABSTRACT}</abstract>
      <titleInfo><title>{title_of(number)}</title></titleInfo>
      <identifier type="doi">10.5072/trial.{number}</identifier>
      <subject>{"".join(f"<topic>{word}</topic>" for word in _WORDS)}</subject></mods>
      </modsContainer></def.modsContainer></metadata></mycoreobject>"""


CATALOGUES: dict[str, Callable[[Query, int], str]] = {
    "csw": csw,
    "oai-pmh": oai_pmh,
    "dcat": dcat,
    "solr": solr,
    "mycore": mycore,
    "regal": regal,
}
