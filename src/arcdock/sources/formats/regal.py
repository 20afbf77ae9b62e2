"""A record of Regal, the repository software of hbz and PUBLISSO. Its terms are fixed, so its
JSON-LD context is not needed."""

import re
from typing import Any

import msgspec

from arcdock.crate.graph import unwrapped
from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import is_url
from arcdock.sources.formats.fields import (
    are_no_data,
    finished,
    take,
    take_nodes,
    take_text,
    texts,
    thing,
)
from arcdock.sources.records import Document

_TERMS = {
    "title": "name",
    "alternative": "alternateName",
    "issued": "datePublished",
    "isDescribedBy/created": "metadataCreated",
    "isDescribedBy/modified": "metadataDate",
    "yearOfCopyright": "copyrightYear",
    "language": "inLanguage",
    "medium": "additionalType",
    "rdftype": "additionalType",
    "associatedPublication": "citation",
    "usageManual": "usageInfo",
    "accessScheme": "conditionsOfAccess",
    "institution": "sourceOrganization",
    "fundingId": "funder",
}
# How Regal files and exports the record, and the accounts that edited it.
_BOOKKEEPING = (
    "@context",
    "contributorOrder",
    "isPrimaryTopicOf",
    "prefLabel",
    "primaryTopic",
    "transformer",
    "isDescribedBy/createdBy",
    "isDescribedBy/describes",
    "isDescribedBy/identifier",
    "isDescribedBy/lastModifiedBy",
    "isDescribedBy/objectTimestamp",
)
_GRANT = {
    "fundingJoined": "funder",
    "fundingProgramJoined": "name",
    "projectIdJoined": "identifier",
}
_MAP_LINK = re.compile(r"mlat=(-?[\d.]+)&mlon=(-?[\d.]+)")


def read(document: Document) -> list[Node]:
    record = msgspec.json.decode(document.body, type=dict[str, Any])
    fields = {key: _values(value) for key, value in record.items()}
    if are_no_data([fields.get("contentType"), fields.get("rdftype")]):
        return []
    for path in _BOOKKEEPING:
        take(fields, path)
    grants = [thing("Grant", one, _GRANT) for one in take_nodes(fields, "joinedFunding")]
    # Programmes and project ids that a grant repeats are dropped: it shows which belong together.
    for key, joined_key in (("fundingProgram", "name"), ("projectId", "identifier")):
        stated = texts([grant[joined_key] for grant in grants])
        fields[key] = [value for value in take(fields, key) if value not in stated]
    keywords = take_nodes(fields, "subject", "name") + take_nodes(fields, "ddc", "name")
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        identifier=take(fields, "@id") + take(fields, "doi"),
        keywords=[thing("DefinedTerm", keyword) for keyword in keywords],
        funding=grants,
        spatialCoverage=[
            *(thing("Place", one) for one in take_nodes(fields, "recordingLocation", "name")),
            *map(_point, take_nodes(fields, "recordingCoordinates", "name")),
        ],
        temporalCoverage=[
            re.sub(r"(?<=\d) - (?=\d)", "/", text)
            for text in texts(take(fields, "recordingPeriod"))
        ],
    )
    return finished(dataset)


def _values(value: Any) -> list[Any]:
    """Regal's form has "-" for a field that was left empty."""
    found = (_node(one) if isinstance(one, dict) else str(one) for one in unwrapped(value))
    return [one for one in found if one != "-"]


def _node(given: Node) -> Node:
    fields = {key: _values(value) for key, value in given.items()}
    id = take_text(fields, "@id")
    names = [name for name in take(fields, "prefLabel") if name != id]
    # An "adhoc" address is the label again, in base64.
    if "/adhoc/" in id and names:
        id = ""
    return thing(None, fields, name=names, **{"url" if is_url(id) else "identifier": id})


def _point(fields: Node) -> Node:
    if found := _MAP_LINK.search(" ".join(texts(fields))):
        point = thing("GeoCoordinates", {}, latitude=found[1], longitude=found[2])
        return thing("Place", {}, geo=point, url=take(fields, "url"))
    return thing("Place", fields)
