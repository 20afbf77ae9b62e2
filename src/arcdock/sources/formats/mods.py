"""MODS 3, bare or in the envelope of a MyCoRe object."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import is_url, orcid_in
from arcdock.sources.formats import xml
from arcdock.sources.formats.fields import (
    are_no_data,
    finished,
    is_licence,
    joined,
    period,
    take,
    take_nodes,
    take_text,
    texts,
    thing,
)
from arcdock.sources.records import Document, GoneError, SourceError

_TERMS = {
    "originInfo/publisher": "publisher",
    "originInfo/edition": "version",
    "physicalDescription/extent": "contentSize",
    "physicalDescription/internetMediaType": "encodingFormat",
}
_DATES = {
    "originInfo/dateIssued": "datePublished",
    "originInfo/dateModified": "dateModified",
    "originInfo/dateCreated": "dateCreated",
    "originInfo/dateCaptured": "temporalCoverage",
    "subject/temporal": "temporalCoverage",
}
# Any other kind of related item keeps its name in MODS.
_RELATIONS = {
    "host": "isPartOf",
    "series": "isPartOf",
    "constituent": "hasPart",
    "references": "citation",
    "isReferencedBy": "citation",
    "original": "isBasedOn",
}
# MARC's codes for roles. Any other role keeps its code.
_ROLES = {"aut": "author", "cre": "creator", "ctb": "contributor", "edt": "editor", "fnd": "funder"}
_AGENTS = {"personal": "Person", "corporate": "Organization", "conference": "Organization"}
# Attributes that only say how a value is written or linked.
_MARKUP = ("{http://www.w3.org/1999/xlink}type", "altRepGroup", "encoding", "keyDate", "ID")
# Only Creative Commons 4.0: earlier versions have national forms, so a code does not give the URL.
_CC_4 = re.compile(r"cc_(by(?:-nc)?(?:-sa|-nd)?)_4\.0")
_OBJECT_URL = re.compile(r"(.*)/api/v2/objects/([^/?#]+)")


def read(document: Document) -> list[Node]:
    root = xml.parsed(document.body)
    record = next(root.iter("{*}mods"), None)
    if record is None:
        raise SourceError("It has no MODS record")
    state = root.find("service/servstates/servstate")
    if state is not None and state.get("categid") != "published":
        raise GoneError("It is not published")
    fields = xml.fields_of(_without_markup(record), prose=("title", "abstract"))
    take(fields, "version")  # This is the version of MODS, not of the dataset.
    types = [*map(_label, take_nodes(fields, "genre") + take_nodes(fields, "typeOfResource"))]
    if are_no_data(types):
        return []
    take(fields, "originInfo/eventType")
    found = _OBJECT_URL.match(document.url)
    landing_pages = [f"{found[1]}/receive/{found[2]}"] if found else []
    pairs = [
        *_titles(fields),
        *_agents(fields),
        *_dates(fields),
        *_rights(fields),
        *_relations(fields),
        *_codes(fields),
    ]
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        identifier=[*_identifiers(fields), root.get("ID", "")],
        url=landing_pages or texts(take(fields, "location/url"))[:1],
        description=[one.get("value", [""])[0] for one in take_nodes(fields, "abstract")],
        additionalType=types,
        spatialCoverage=_places(fields),
    )
    return finished(joined([*dataset.items(), *pairs]))


def _without_markup(record: xml.Element) -> xml.Element:
    """MyCoRe gives each title and abstract an empty twin, whose `altFormat` holds it as HTML, and
    generates classifications that only restate the genre and the licence."""
    for element in list(record.iter()):
        parent = element.getparent()
        is_twin = "altFormat" in element.attrib and not "".join(element.itertext()).strip()
        if parent is not None and (is_twin or "generator" in element.attrib):
            parent.remove(element)
        for name in _MARKUP:
            element.attrib.pop(name, "")
    return record


def _label(fields: Node) -> str:
    """An element's text, or else its code in one of MyCoRe's classifications."""
    link = take_text(fields, "valueURI") or take_text(fields, "href")
    return _text(fields) or link.rpartition("#")[2]


def _text(fields: Node) -> str:
    """An element's own text, without its language."""
    value = next(iter(take(fields, "value")), "")
    return str(value["@value"] if isinstance(value, dict) else value)


def _titles(fields: Node) -> Iterator[tuple[str, Any]]:
    for title in take_nodes(fields, "titleInfo"):
        is_main = take_text(title, "type") in ("", "translated")
        articles = "".join(f"{_text(one)} " for one in take_nodes(title, "nonSort"))
        for one in take_nodes(title, "title"):
            yield "name" if is_main else "alternateName", articles + _text(one)
        yield "alternativeHeadline", take(title, "subTitle")


def _identifiers(fields: Node) -> list[Node]:
    return [
        thing("PropertyValue", {}, propertyID=take(one, "type"), value=take(one, "value"))
        for one in take_nodes(fields, "identifier")
        if "value" in one and "invalid" not in one
    ]


def _agents(fields: Node) -> Iterator[tuple[str, Any]]:
    for name in take_nodes(fields, "name"):
        codes = [_label(term) for term in take_nodes(name, "role/roleTerm")]
        roles = [_ROLES.get(code, code.lower()) for code in codes]
        agent = _agent(name)
        if not (agent["name"] or agent["familyName"]):
            # MyCoRe names its own institutes by a code alone.
            yield "institution", take(name, "valueURI")
        elif not roles or not {"author", "creator"}.isdisjoint(roles):
            yield "creator", agent
        elif "funder" in roles:
            yield "funder", agent
        else:
            yield "contributor", agent | {"roleName": roles[:1]}


def _agent(name: Node) -> Node:
    parts = joined((take_text(one, "type"), _text(one)) for one in take_nodes(name, "namePart"))
    identifiers = []
    for one in take_nodes(name, "nameIdentifier"):
        kind, base, text = take_text(one, "type"), take_text(one, "typeURI"), _text(one)
        identifiers.append(
            orcid_in(f"{kind} {text}")
            or (text if is_url(text) else base and base + text)
            or thing("PropertyValue", {}, propertyID=kind, value=text)
        )
    return thing(
        _AGENTS.get(take_text(name, "type")),
        {},
        name=take(name, "displayForm") or [*filter(None, [", ".join(parts.get("", []))])],
        givenName=" ".join(parts.get("given", [])),
        familyName=parts.get("family", []),
        identifier=identifiers,
        affiliation=[_text(one) for one in take_nodes(name, "affiliation")],
    )


def _dates(fields: Node) -> Iterator[tuple[str, Any]]:
    """Two dates with a `point` are the ends of a period."""
    for path, term in _DATES.items():
        dates = joined((take_text(one, "point"), _text(one)) for one in take_nodes(fields, path))
        yield term, dates.get("", [])
        for start, end in zip_longest(dates.get("start", []), dates.get("end", []), fillvalue=""):
            yield term, period(start, end)


def _rights(fields: Node) -> Iterator[tuple[str, Any]]:
    for condition in take_nodes(fields, "accessCondition"):
        kind, link = take_text(condition, "type").lower(), take_text(condition, "href")
        text = _text(condition)
        if "/classifications/" in link:  # A code of MyCoRe's, such as mir_licenses#cc_by-sa_4.0.
            code = link.rpartition("#")[2]
            text = text or (code.upper() if code.startswith("cc") else code).replace("_", " ")
            found = _CC_4.fullmatch(code)
            link = f"https://creativecommons.org/licenses/{found[1]}/4.0/" if found else ""
        work = thing("CreativeWork", {}, name=text, url=link)
        if "restriction" in kind or kind == "embargo":
            yield "conditionsOfAccess", work
        else:
            yield "license" if is_licence(work) else "usageInfo", work


def _relations(fields: Node) -> Iterator[tuple[str, Any]]:
    """The related items, each as a work of its own, so its authors and DOI are not
    the dataset's."""
    for item in take_nodes(fields, "relatedItem"):
        kind = take_text(item, "type") or "relatedItem"
        work = thing(
            "CreativeWork",
            {},
            name=[text for term, text in _titles(item) if term == "name"][:1],
            author=[agent for term, agent in _agents(item) if term == "creator"],
            datePublished=take_text(item, "originInfo/dateIssued"),
            identifier=_identifiers(item) or take(item, "href"),
            url=texts(take(item, "location/url"))[:1],
        )
        yield _RELATIONS.get(kind, kind), work


def _codes(fields: Node) -> Iterator[tuple[str, Any]]:
    """Values whose attributes name their vocabulary."""
    for term in take_nodes(fields, "language/languageTerm"):
        yield "inLanguage", _text(term)
    for place in take_nodes(fields, "originInfo/place/placeTerm"):
        yield "publicationPlace", _text(place)
    for topic in take_nodes(fields, "subject/topic"):
        url = take_text(topic, "valueURI")
        text = _text(topic)
        yield "keywords", thing("DefinedTerm", {}, name=text, url=url) if url else text
    for code in take_nodes(fields, "classification"):
        scheme = take_text(code, "displayLabel") or take_text(code, "authority")
        yield "classification", f"{scheme}: {_label(code)}".removeprefix(": ")


def _places(fields: Node) -> list[Node]:
    named = [
        thing("Place", {}, url=take(one, "valueURI"), name=_text(one))
        for one in take_nodes(fields, "subject/geographic")
    ]
    outlines = texts(take(fields, "subject/cartographics/coordinates"))
    return named + [thing("Place", {}, geo=outline) for outline in outlines]
