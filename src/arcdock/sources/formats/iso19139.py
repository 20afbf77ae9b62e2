"""ISO 19115 in XML: ISO 19139 as INSPIRE has it, its national profiles, and ISO 19115-3.

Nothing is checked against a schema.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.own_doi import names_another_work
from arcdock.dataset.text import plain
from arcdock.sources.formats import iso_extents, iso_profiles, xml
from arcdock.sources.formats.fields import (
    are_no_data,
    finished,
    is_licence,
    is_own_doi,
    joined,
    pruned,
    take,
    take_nodes,
    take_text,
    texts,
    thing,
)
from arcdock.sources.records import Document, SourceError

NAMESPACE = "http://www.isotc211.org/2005/gmd"

_LINK = "{http://www.w3.org/1999/xlink}href"
_LOCALE = re.compile(r"#?(?:locale[-_]?)?([a-z]{2,3})(?:[-_][a-z]{2})?")
# These are renamed so that what is said of the record is not taken for the dataset's.
_OF_RECORD = {
    "language": "metadataLanguage",
    "characterSet": "metadataCharacterSet",
    "dateStamp": "metadataDate",
    "hierarchyLevel": "additionalType",
    "hierarchyLevelName": "additionalType",
    "parentIdentifier": "isPartOf",
    "referenceSystemInfo/referenceSystemIdentifier": "referenceSystem",
    "lineage/statement": "lineage",
    "dataQualityInfo/lineage/statement": "lineage",
}
_OF_DATASET = {
    "citation/title": "name",
    "citation/alternateTitle": "alternateName",
    "citation/edition": "version",
    "abstract": "description",
    "credit": "creditText",
    "status": "creativeWorkStatus",
    "language": "inLanguage",
}
_DATES = {"creation": "dateCreated", "publication": "datePublished", "revision": "dateModified"}
# Date types of later editions and of profiles. Each counts only if the usual type is missing.
_OTHER_DATES = {
    "created": "creation",
    "issued": "publication",
    "published": "publication",
    "released": "publication",
    "lastupdate": "revision",
    "lastrevision": "revision",
}
_ROLES = {
    "author": "creator",
    "coAuthor": "creator",
    "originator": "creator",
    "principalInvestigator": "creator",
    "publisher": "publisher",
    "pointOfContact": "maintainer",
    "custodian": "maintainer",
    "funder": "funder",
}
_CONTACT = {
    "positionName": "jobTitle",
    "contactInfo/phone/voice": "telephone",
    "contactInfo/phone/facsimile": "faxNumber",
    "contactInfo/address/electronicMailAddress": "email",
    "contactInfo/onlineResource/linkage": "url",
}
_ADDRESS = {
    "deliveryPoint": "streetAddress",
    "city": "addressLocality",
    "administrativeArea": "addressRegion",
    "country": "addressCountry",
}


def read(document: Document) -> list[Node]:
    root = xml.parsed(document.body)
    if xml.name_of(root) == "FC_FeatureCatalogue":
        return []
    if not iso_profiles.is_record(root):
        raise SourceError(f"It is no ISO 19139 record, but {str(root.tag)[:100]}")
    iso_profiles.rewrite_as_19139(root)
    iso_extents.rewrite_polygons(root)
    # A dataset may also describe the services that give it out.
    services = [one for one in root.iterfind("{*}identificationInfo") if _is_of_a_service(one)]
    for service in services:
        service.tag = "service"
    record: Node = next(iter(_values(root)), {})
    about, *others = take_nodes(record, "identificationInfo") or [{}]
    if are_no_data(record.get("hierarchyLevel")) or (services and not about):
        return []
    if not about:
        raise SourceError("It has no identificationInfo")
    record["identificationInfo"] = others
    identifiers = list(_identifiers(record, about))
    has_doi = any(map(doi_in, texts([value for _, value in identifiers])))
    values = joined(
        [
            *identifiers,
            *_parties(record, about),
            *_dates(about),
            *iso_extents.extents(about),
            *_keywords(about),
            *_constraints(about),
            *_links(record, about, has_doi=has_doi),
        ]
    )
    parts = (thing(None, about, _OF_DATASET), values, thing(None, record, _OF_RECORD))
    # ISO's `citation` describes the dataset itself, but schema.org's would name another work.
    parts[0]["citationDetails"] = take(parts[0], "citation")
    return finished(thing("Dataset", joined(pair for part in parts for pair in part.items())))


def _is_of_a_service(identification: xml.Element) -> bool:
    return any(xml.name_of(one).endswith("ServiceIdentification") for one in identification)


def _values(element: xml.Element) -> list[Any]:
    """An element's content as fields. ISO wraps each value in a capitalised type, which
    is dropped."""
    if not len(element):
        return _leaf(element)
    values, fields = [], dict[str, list[Any]]()
    for child in element:
        name = xml.name_of(child)
        if not (found := _values(child)):
            continue
        if name[0].isupper() or name == "textGroup":
            values += found
        else:
            fields.setdefault(name, []).extend(found)
    if len(values) > 1:  # A translation that only repeats the text says nothing.
        values = [one for one in values if not (_is_translation(one) and one["@value"] in values)]
    return [*values, fields] if fields else values


def _is_translation(value: Any) -> bool:
    return isinstance(value, dict) and "@value" in value


def _leaf(element: xml.Element) -> list[Any]:
    text = (element.text or "").strip()
    if element.attrib:
        code = element.get("codeListValue") or element.get("uuidref") or ""
        text = code.strip() or text
        if link := element.get(_LINK, "").strip():
            return [{"name": [text], "url": [link]} if text not in ("", link) else link]
        if text and (unit := element.get("uom")):
            return [{"value": [text], "unitText": [unit]}]
        if text and (language := _LOCALE.fullmatch(element.get("locale", "").lower())):
            return [{"@value": text, "@language": language[1]}]
    return [text] if text else []


def _identifiers(record: Node, about: Node) -> Iterator[tuple[str, Any]]:
    yield "identifier", texts(take(record, "fileIdentifier"))
    for identifier in take_nodes(about, "citation/identifier", text_as="code"):
        space = texts(take(identifier, "codeSpace") + take(identifier, "authority/title"))
        for code in texts(take(identifier, "code")):
            yield "identifier", thing("PropertyValue", {}, value=code, propertyID=space[:1])
    for uri in texts(take(record, "dataSetURI")):
        yield "url" if is_url(uri) and not doi_in(uri) else "identifier", uri


def _parties(record: Node, about: Node) -> Iterator[tuple[str, Any]]:
    for fields, path in (
        (about, "citation/citedResponsibleParty"),
        (about, "pointOfContact"),
        (record, "distributionInfo/distributor/distributorContact"),
    ):
        for party in take_nodes(fields, path, text_as="organisationName"):
            role = take_text(party, "role")
            yield _ROLES.get(role, "contributor"), _agent(party, role)
    for party in take_nodes(record, "contact", text_as="organisationName"):
        role = take_text(party, "role")
        yield "contributor", _agent(party, f"metadata {role or 'contact'}")


def _agent(party: Node, role: str) -> Node:
    person, organisation = (
        _named(take_nodes(party, key, text_as="name"))
        for key in ("individualName", "organisationName")
    )
    agent = thing(None, party, _CONTACT)
    if not person and (parts := texts(agent.get("givenName")) + texts(agent.get("familyName"))):
        person = {"name": [" ".join(parts)]}
    if "@" in "".join(texts(person.get("name"))):
        agent["email"] += take(person, "name")
    agent["address"] = [
        thing("PostalAddress", address, _ADDRESS)
        for address in take_nodes(agent, "contactInfo/address", text_as="streetAddress")
    ]
    if "name" in person:
        employer = thing("Organization", {}, **organisation)
        return thing("Person", agent, **person, affiliation=employer, roleName=role)
    organisation = organisation or {"name": take(agent, "jobTitle")}
    office = thing("Organization", agent, **organisation)
    return office | {"roleName": [role]} if pruned(office) else {}


def _named(names: list[Node]) -> Node:
    """A name may link to an ORCID or a ROR id."""
    given = [name for name in names if plain(next(iter(texts(name)), ""))]
    return joined(
        pair for name in given for pair in thing(None, name, {"url": "identifier"}).items()
    )


def _dates(about: Node) -> Iterator[tuple[str, Any]]:
    dates = take_nodes(about, "citation/date", text_as="date")
    kinds = [take_text(date, "dateType") for date in dates]
    stated = {kind.lower() for kind in kinds}
    for kind, date in zip(kinds, dates, strict=True):
        usual = _OTHER_DATES.get(kind.lower())
        term = _DATES.get(usual if usual and usual not in stated else kind.lower())
        yield term or f"date{kind[:1].upper()}{kind[1:]}", take(date, "date")


def _keywords(about: Node) -> Iterator[tuple[str, Any]]:
    for group in take_nodes(about, "descriptiveKeywords", text_as="keyword"):
        thesaurus = take(group, "thesaurusName/title")
        kinds = [kind for kind in take(group, "type") if kind != "theme"]
        for keyword in take_nodes(group, "keyword", text_as="name"):
            term = thing("DefinedTerm", keyword, inDefinedTermSet=thesaurus[:1], category=kinds)
            is_plain = not (thesaurus or kinds or "url" in keyword)
            yield "keywords", keyword.get("name", []) if is_plain else term
        for details in take_nodes(group, "thesaurusName"):
            yield "thesaurus", thing(None, details, name=thesaurus)


def _constraints(about: Node) -> Iterator[tuple[str, Any]]:
    for group in take_nodes(about, "resourceConstraints", text_as="useLimitation"):
        access, use = take(group, "accessConstraints"), take(group, "useConstraints")
        others = take(group, "otherConstraints") + list(map(_cited, take_nodes(group, "reference")))
        # The code "otherRestrictions" only points to the texts beside it, so it is dropped.
        pointers = ["otherRestrictions"] if others else []
        yield "conditionsOfAccess", [code for code in access if code not in pointers]
        yield "usageInfo", [code for code in use if code not in pointers]
        for statements, key in (
            (others, "conditionsOfAccess" if access and not use else "usageInfo"),
            (take(group, "useLimitation"), "usageInfo"),
        ):
            has_original = not all(map(_is_translation, statements))
            for statement in map(_unpacked, statements):
                is_named = isinstance(statement, dict) and "identifier" in statement
                is_repeated = has_original and _is_translation(statement)
                is_granted = (is_named or is_licence(statement)) and not is_repeated
                yield "license" if is_granted else key, statement
        yield "resourceConstraints", group


def _cited(citation: Node) -> Node:
    """ISO 19115-3 may cite the licence."""
    return thing("CreativeWork", citation, {"title": "name", "onlineResource/linkage": "url"})


def _unpacked(statement: Any) -> Any:
    """German catalogues write the licence as JSON into the text, by GDI-DE's convention."""
    if isinstance(statement, str) and statement.startswith("{"):
        with suppress(msgspec.DecodeError):
            fields = joined(msgspec.json.decode(statement, type=dict[str, str]).items())
            return thing("CreativeWork", fields, {"id": "identifier", "quelle": "creditText"})
    return statement


def _links(record: Node, about: Node, *, has_doi: bool) -> Iterator[tuple[str, Any]]:
    """With `has_doi`, the record has stated the dataset's DOI, so no link gives it another."""
    titles = texts([one.get("title") for one in about.get("citation", ()) if isinstance(one, dict)])
    links = take_nodes(about, "citation/onlineResource", text_as="linkage")
    image = {"fileName": "contentUrl", "fileDescription": "caption", "fileType": "encodingFormat"}
    for overview in take_nodes(about, "graphicOverview", text_as="fileName"):
        yield "image", thing("ImageObject", overview, image)
    for info in take_nodes(record, "distributionInfo"):
        for path in ("distributionFormat", "distributor/distributorFormat"):
            for format in take_nodes(info, path, text_as="name"):
                name, *addresses = texts(take(format, "name")) or [""]
                version = plain(take_text(format, "version"))
                yield "encodingFormat", [f"{name} {version}".strip(), *addresses]
                yield "formatDetails", format
        for path in ("transferOptions", "distributor/distributorTransferOptions"):
            links += take_nodes(info, f"{path}/onLine", text_as="linkage")
        yield "distributionInfo", info
    for link in links:
        address = next(iter(texts(link.get("linkage"))), "")
        if not has_doi and is_own_doi(address, link, titles):
            yield "identifier", texts(take(link, "linkage"))
            yield "doiLink", link
        else:
            yield _link(link)


def _link(link: Node) -> tuple[str, Any]:
    address = take(link, "linkage")
    is_doi = any(map(doi_in, texts(address)))
    if is_doi and names_another_work(" ".join(texts([link.get("name"), link.get("description")]))):
        return "citation", thing("CreativeWork", link, url=address)
    if is_doi or set(texts(link.get("function"))) & {"information", "search", "order"}:
        return "relatedLink", thing("WebPage", link, url=address)
    return "distribution", thing("DataDownload", link, contentUrl=address)
