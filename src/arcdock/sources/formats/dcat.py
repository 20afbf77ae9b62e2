"""A dataset of DCAT-AP, from the fields that its catalogue page gave, as JSON."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from arcdock.crate.nodes import Node
from arcdock.sources.formats import gml, xml
from arcdock.sources.formats.fields import (
    are_no_data,
    finished,
    joined,
    period,
    take,
    take_nodes,
    take_text,
    texts,
    thing,
)
from arcdock.sources.formats.rdf import local_name
from arcdock.sources.records import Document, SourceError

# These terms mean the same in any node.
_COMMON = {
    "title": "name",
    "prefLabel": "name",
    "label": "name",
    "issued": "datePublished",
    "modified": "dateModified",
    "created": "dateCreated",
    "language": "inLanguage",
    "type": "additionalType",
    "accessRights": "conditionsOfAccess",
    "rights": "usageInfo",
    "notation": "value",
}
_DATASET = {
    "landingPage": "url",
    "keyword": "keywords",
    "alternative": "alternateName",
    "versionInfo": "version",
    "source": "isBasedOn",
    "inSeries": "isPartOf",
    "page": "documentation",
}
_AGENT = {
    "fn": "name",
    "given-name": "givenName",
    "firstName": "givenName",
    "family-name": "familyName",
    "organization-name": "affiliation",
    "homepage": "url",
    "hasURL": "url",
    "hasUID": "identifier",
    "hasAddress": "address",
}
_ROLES = {
    "creator": "creator",
    "originator": "creator",
    "contributor": "contributor",
    "publisher": "publisher",
    "contactPoint": "maintainer",
    "maintainer": "maintainer",
    "rightsHolder": "copyrightHolder",
}
_KINDS = {
    "Person": "Person",
    "Individual": "Person",
    "Organization": "Organization",
    "Organisation": "Organization",
    "FormalOrganization": "Organization",
    "OrganizationalUnit": "Organization",
    "Group": "Organization",
}
_GML = re.compile(r"<(?:gml:)?[A-Z]\w+[\s>]")


def read(document: Document) -> list[Node]:
    fields = msgspec.json.decode(document.body, type=dict[str, Any])
    if are_no_data(_names_of(fields.get("type", []))):
        return []
    agents = [
        (term, agent)
        for key, term in _ROLES.items()
        for given in take_nodes(fields, key, text_as="name")
        for agent in _agents(given)
    ]
    for attribution in take_nodes(fields, "qualifiedAttribution", text_as="agent"):
        roles = texts(take(attribution, "hadRole"))[:1]
        for given in take_nodes(attribution, "agent", text_as="name"):
            agents += [("contributor", a | {"roleName": roles}) for a in _agents(given)]
    downloads = [_download(one) for one in take_nodes(fields, "distribution", text_as="accessURL")]
    themes = take_nodes(fields, "theme", text_as="name") + take_nodes(fields, "subject", "name")
    dataset = thing(
        None,
        fields,
        _DATASET,
        **joined(agents),
        keywords=[_theme(theme) for theme in themes],
        distribution=downloads,
        spatialCoverage=[_place(one) for one in take_nodes(fields, "spatial", text_as="name")],
        temporalCoverage=[_period(one) for one in take_nodes(fields, "temporal")],
    )
    return finished(_with_common_terms(dataset))


def _names_of(concepts: list[Any]) -> list[Any]:
    """The address and the labels of each concept."""
    keys = ("@id", "prefLabel", "label")
    return [[one, *map(one.get, keys)] if isinstance(one, dict) else one for one in concepts]


def _with_common_terms(value: Any) -> Any:
    if not isinstance(value, dict) or "@value" in value:
        return value
    # Types that are still IRIs are dropped: they only repeat what the property implies.
    types = [kind for kind in take(value, "@type") if isinstance(kind, str) and ":" not in kind]
    pairs = ((_COMMON.get(k, str(k)), list(map(_with_common_terms, v))) for k, v in value.items())
    return joined([("@type", types), *pairs])


def _agents(fields: Node) -> list[Node]:
    kinds = [_KINDS.get(local_name(kind)) for kind in texts(take(fields, "@type"))]
    emails = texts(take(fields, "mbox") + _unwrapped(take(fields, "hasEmail")))
    phones = texts(take(fields, "phone") + _unwrapped(take(fields, "hasTelephone")))
    agent = thing(
        next(filter(None, kinds), None),
        fields,
        _AGENT,
        email=[email.removeprefix("mailto:") for email in emails],
        telephone=[phone.removeprefix("tel:") for phone in phones],
    )
    people = _people_in(next(iter(texts(agent["name"])), ""))
    return [agent] if people is None else people


def _unwrapped(values: list[Any]) -> list[Any]:
    return [one.get("hasValue", one) if isinstance(one, dict) else one for one in values]


def _people_in(name: str) -> list[Node] | None:
    """Some CKAN sites give their list of authors or maintainers as JSON, in place of a name."""
    if name.startswith(("[", "{")):
        with suppress(msgspec.DecodeError):
            entries = msgspec.json.decode(name, type=list[dict[str, Any]] | dict[str, Any])
            return [
                joined(
                    (re.sub("^(author|maintainer)(_|$)", "", key) or "name", str(value))
                    for key, value in entry.items()
                    if value
                )
                for entry in (entries if isinstance(entries, list) else [entries])
            ]
    return None


def _download(fields: Node) -> Node:
    direct, access = texts(take(fields, "downloadURL")), texts(take(fields, "accessURL"))
    key = "mediaType" if "mediaType" in fields else "format"
    formats = texts(fields.get(key))[:1]
    if fields.get(key) == formats:
        take(fields, key)
    return thing(
        "DataDownload",
        fields,
        {"byteSize": "contentSize"},
        encodingFormat=formats,
        contentUrl=direct or access,
        url=[url for url in access if direct and url not in direct],
    )


def _theme(fields: Node) -> Node:
    return thing("DefinedTerm", fields, {"@id": "url", "inScheme": "inDefinedTermSet"})


def _period(fields: Node) -> str:
    start, end = (
        take_text(fields, f"{key}Date")
        or take_text(fields, key)
        or _instant(take_nodes(fields, other))
        for key, other in (("start", "hasBeginning"), ("end", "hasEnd"))
    )
    return period(start, end) or next(iter(texts([fields.get("label"), fields])), "")


def _instant(instants: list[Node]) -> str:
    keys = (key for one in instants for key in one if key.startswith("inXSD") or key == "value")
    return next((take_text(instants[0], key) for key in keys), "")


def _place(fields: Node) -> Node:
    shapes = [one for key in ("bbox", "geometry", "centroid") for one in take_nodes(fields, key)]
    outlines = texts([shape.get("asWKT") or shape.get("asGML", shape) for shape in shapes])
    # Catalogues give one shape in several notations. GML is the least reliable, so it comes last.
    plain = [one for one in outlines if not _GML.match(one)]
    return thing("Place", fields, geo=plain or list(map(_as_wkt, outlines)))


def _as_wkt(literal: str) -> str:
    """A GML literal as WKT. It is wrapped first, since such literals seldom declare
    their prefix."""
    with suppress(SourceError):
        return gml.wkt_of(xml.parsed(f'<g xmlns:gml="gml">{literal}</g>'.encode())) or literal
    return literal
