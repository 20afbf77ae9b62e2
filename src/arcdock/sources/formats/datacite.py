"""DataCite's kernel 3 and 4, also inside oai_datacite's wrapper and as OpenAIRE extends it."""

from collections.abc import Iterator
from typing import Any

from arcdock.crate.nodes import Node
from arcdock.dataset.coordinates import numbers_in
from arcdock.dataset.dates import iso_date
from arcdock.dataset.identifiers import doi_in, is_url, orcid_in, ror_in
from arcdock.sources.formats import xml
from arcdock.sources.formats.fields import (
    are_no_data,
    box,
    finished,
    is_licence,
    joined,
    take,
    take_nodes,
    take_text,
    texts,
    thing,
)
from arcdock.sources.records import Document, SourceError

_TERMS = {
    "language": "inLanguage",
    "sizes/size": "contentSize",
    "formats/format": "encodingFormat",
}
_DATES = {
    "Created": "dateCreated",
    "Updated": "dateModified",
    "Coverage": "temporalCoverage",
    "Collected": "temporalCoverage",
}
# Any other relation keeps DataCite's name. No relation becomes sameAs, where it would pass for the
# record's own identifier.
_RELATIONS = {
    "Cites": "citation",
    "References": "citation",
    "IsSupplementTo": "citation",
    "IsPartOf": "isPartOf",
    "HasPart": "hasPart",
    "IsDerivedFrom": "isBasedOn",
}
# By the type of a name or, failing that, of a contributor.
_AGENTS = {"personal": "Person"} | dict.fromkeys(
    (
        *("organizational", "organisational", "hostinginstitution", "researchgroup"),
        *("registrationagency", "registrationauthority"),
    ),
    "Organization",
)
_POINT = {"pointLatitude": "latitude", "pointLongitude": "longitude"}


def read(document: Document) -> list[Node]:
    resource = next(xml.parsed(document.body).iter("{*}resource"), None)
    if resource is None:
        raise SourceError("It has no DataCite <resource>")
    fields = xml.fields_of(resource, prose=("title", "description"))
    types = [
        take_text(kind, key)
        for kind in take_nodes(fields, "resourceType")
        for key in ("resourceTypeGeneral", "value")
    ]
    if are_no_data(types):
        return []
    own = list(map(_identifier, take_nodes(fields, "identifier")))
    others = take_nodes(fields, "alternateIdentifiers/alternateIdentifier")
    identifiers = [*own, *map(_identifier, others)]
    # An alternate DOI is that of an earlier version or of a copy.
    has_several_dois = len(set(filter(None, map(doi_in, texts(identifiers))))) > 1
    values = joined([*_texts(fields), *_dates(fields), *_rights(fields), *_relations(fields)])
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        identifier=identifiers,
        doi=list(filter(doi_in, texts(own))) if has_several_dois else [],
        url=[text for text in texts(identifiers) if is_url(text) and not doi_in(text)][:1],
        additionalType=types,
        creator=[_agent(one) for one in take_nodes(fields, "creators/creator")],
        contributor=[_agent(one) for one in take_nodes(fields, "contributors/contributor")],
        publisher=[_organisation(one, "publisher") for one in take_nodes(fields, "publisher")],
        keywords=[_keyword(one) for one in take_nodes(fields, "subjects/subject")],
        spatialCoverage=[_place(one) for one in take_nodes(fields, "geoLocations/geoLocation")],
        funding=[_grant(one) for one in take_nodes(fields, "fundingReferences/fundingReference")],
    )
    return finished(joined([*dataset.items(), *values.items()]))


def _identifier(fields: Node) -> Node:
    kinds = take(fields, "identifierType") + take(fields, "alternateIdentifierType")
    return thing("PropertyValue", fields, propertyID=kinds) if "value" in fields else {}


def _texts(fields: Node) -> Iterator[tuple[str, Any]]:
    for title in take_nodes(fields, "titles/title"):
        kind = take_text(title, "titleType")
        key = {"": "name", "Subtitle": "alternativeHeadline"}.get(kind, "alternateName")
        yield key, take(title, "value")
    descriptions = take_nodes(fields, "descriptions/description")
    kinds = [take_text(one, "descriptionType") or "Abstract" for one in descriptions]
    main = "Abstract" if "Abstract" in kinds else "Other"
    for kind, description in zip(kinds, descriptions, strict=True):
        key = "otherDescription" if kind == "Other" else _as_key(kind)
        yield "description" if kind == main else key, take(description, "value")


def _dates(fields: Node) -> Iterator[tuple[str, Any]]:
    issued = ""
    for date in take_nodes(fields, "dates/date"):
        kind, text = take_text(date, "dateType").capitalize(), take_text(date, "value")
        if kind == "Issued" and iso_date(text):  # It may also be a range.
            issued = text
            yield "datePublished", text
        else:
            yield _DATES.get(kind, f"date{kind}"), text
        yield "dateInformation", [f"{text}: {note}" for note in texts(date.get("dateInformation"))]
    year = take_text(fields, "publicationYear")
    if not issued.startswith(year):
        yield "publicationYear" if issued else "datePublished", year


def _rights(fields: Node) -> Iterator[tuple[str, Any]]:
    terms = {"value": "name", "rightsURI": "url", "uri": "url", "rightsIdentifier": "identifier"}
    for path in ("rightsList/rights", "rights", "licenseCondition"):
        for rights in take_nodes(fields, path):
            scheme = take_text(rights, "rightsIdentifierScheme")
            take(rights, "schemeURI")
            work = thing("CreativeWork", rights, terms)
            if scheme.upper() == "SPDX" or path == "licenseCondition" or is_licence(work):
                yield "license", work
            elif any("access" in text.lower() for text in texts(work)):
                yield "conditionsOfAccess", work
            else:
                yield "usageInfo", work


def _relations(fields: Node) -> Iterator[tuple[str, Any]]:
    terms = {
        "value": "identifier",
        "relatedItemIdentifier/value": "identifier",
        "titles/title": "name",
        "publicationYear": "datePublished",
        "resourceTypeGeneral": "additionalType",
        "relatedItemType": "additionalType",
    }
    for path in ("relatedIdentifiers/relatedIdentifier", "relatedItems/relatedItem"):
        for related in take_nodes(fields, path):
            relation = take_text(related, "relationType") or "Relation"
            if texts(related.get("relatedIdentifierType")) in (["DOI"], ["URL"]):
                take(related, "relatedIdentifierType")  # The identifier shows its type.
            authors = [_agent(one) for one in take_nodes(related, "creators/creator")]
            work = thing("CreativeWork", related, terms, author=authors)
            yield _RELATIONS.get(relation) or _as_key(relation), work


def _as_key(name: str) -> str:
    return name[0].lower() + name[1:]


def _agent(fields: Node) -> Node:
    names = take_nodes(fields, "creatorName") + take_nodes(fields, "contributorName")
    kind = next((take_text(name, "nameType") for name in names), "")
    if not kind:
        role = "".join(texts(fields.get("contributorType")))
        kind = "personal" if "familyName" in fields else role
    return thing(
        _AGENTS.get(kind.lower()),
        fields,
        {"contributorType": "roleName"},
        name=[text for name in names for text in take(name, "value")],
        identifier=[_name_identifier(one) for one in take_nodes(fields, "nameIdentifier")],
        affiliation=[_organisation(a, "affiliation") for a in take_nodes(fields, "affiliation")],
    )


def _name_identifier(fields: Node) -> Node | str:
    text = take_text(fields, "value")
    scheme = take_text(fields, "nameIdentifierScheme")
    if not text or is_url(text):
        return text
    if orcid := orcid_in(f"{scheme} {text}"):
        return orcid
    return thing("PropertyValue", {}, propertyID=scheme, value=text)


def _organisation(fields: Node, role: str) -> Node:
    identifier = take_text(fields, f"{role}Identifier")
    scheme = take_text(fields, f"{role}IdentifierScheme")
    identifier = ror_in(f"{scheme}: {identifier}") or identifier
    return thing("Organization", {}, name=take(fields, "value"), identifier=identifier)


def _keyword(fields: Node) -> Any:
    if [*fields] == ["value"]:
        return fields["value"][0]
    scheme = thing(None, {}, name=take(fields, "subjectScheme"), url=take(fields, "schemeURI"))
    terms = {"value": "name", "valueURI": "url", "classificationCode": "termCode"}
    return thing("DefinedTerm", fields, terms, inDefinedTermSet=scheme)


def _place(fields: Node) -> Node:
    shapes = []
    for point in take_nodes(fields, "geoLocationPoint"):
        # Kernel 3 has "latitude longitude" in one text.
        if len(pair := numbers_in(take_text(point, "value"))) == 2:
            point = {"pointLatitude": pair[:1], "pointLongitude": pair[1:]}
        shapes.append(thing("GeoCoordinates", point, _POINT))
    for sides in take_nodes(fields, "geoLocationBox", text_as="box"):
        shapes.append(box(sides) or thing("GeoShape", sides))
    polygons = take_nodes(fields, "geoLocationPolygons/geoLocationPolygon")
    for polygon in polygons + take_nodes(fields, "geoLocationPolygon"):
        corners = take_nodes(polygon, "polygonPoint")
        ring = " ".join(take_text(corner, key) for corner in corners for key in _POINT)
        shapes.append(thing("GeoShape", polygon, polygon=ring))
    return thing("Place", fields, {"geoLocationPlace": "name", "value": "name"}, geo=shapes)


def _grant(fields: Node) -> Node:
    identifiers = texts(take(fields, "funderIdentifier"))
    funder = thing("Organization", {}, name=take(fields, "funderName"), identifier=identifiers)
    url = take(fields, "awardNumber/awardURI")
    number = texts(take(fields, "awardNumber"))
    return thing("Grant", fields, {"awardTitle": "name"}, identifier=number, url=url, funder=funder)
