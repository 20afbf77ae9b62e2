"""PhenoRoam's own schema, which its GeoNetwork offers over OAI-PMH."""

import re
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit

from arcdock.crate.nodes import Node
from arcdock.sources.formats import xml
from arcdock.sources.formats.fields import (
    box,
    finished,
    joined,
    period,
    take,
    take_nodes,
    take_text,
    thing,
)
from arcdock.sources.records import Document, SourceError

_KIND_OF_ELEMENT = re.compile("^(item|block|list|choice)(?=[A-Z])")
_SECTIONS = ("metadataElement", "general", "data", "license")
_TERMS = {
    "uuid": "identifier",
    "mdChangeDate": "metadataDate",
    "dataSetTitle": "name",
    "dataSetDescription": "description",
    "keywords/keyword": "keywords",
    "thumbnail": "thumbnailUrl",
    "howToCite": "creditText",
    "fundedBy": "funder",
    "coreprojects/coreProject": "coreProject",
    "instruments/instrument": "instrument",
    "time/kindOfEvent": "kindOfEvent",
}
_ACRONYMS = {"UUID": "uuid", "MDChangeDate": "mdChangeDate"}
_SIDES = ("bBoxSouth", "bBoxWest", "bBoxNorth", "bBoxEast")


def read(document: Document) -> list[Node]:
    root = xml.parsed(document.body)
    if xml.name_of(root) != "metadataDataset":
        raise SourceError(f"It is no PhenoRoam dataset, but a <{xml.name_of(root)[:50]}>")
    blocks = _renamed(xml.fields_of(root))
    sections = [section for name in _SECTIONS for section in take_nodes(blocks, name)]
    fields = joined(pair for section in (*sections, blocks) for pair in section.items())
    files = take_nodes(fields, "datafiles/datafile")
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        url=[] if "uuid" in fields else _landing_page(document.url),
        maintainer=_people(fields, "contacts/responsibleContact", "responsible contact"),
        contributor=_people(fields, "contacts/otherContacts/otherContact", "contact"),
        isPartOf=[_study(study) for study in take_nodes(fields, "studyParent/study")],
        distribution=[
            thing("DataDownload", file, {"link": "contentUrl", "filetype": "encodingFormat"})
            for file in files
        ],
        license=[thing("CreativeWork", {}, text=text) for text in take(fields, "license")],
        spatialCoverage=[
            thing("Place", sides, geo=box(sides, _SIDES))
            for sides in take_nodes(fields, "geo/bBox")
        ],
        temporalCoverage=[
            period(take_text(interval, "startDate"), take_text(interval, "endDate"))
            for interval in take_nodes(fields, "time/time/timeInterval")
        ],
    )
    return finished(dataset)


def _renamed(value: Any) -> Any:
    """itemHowToCite becomes howToCite."""
    if not isinstance(value, dict) or "@value" in value:
        return value
    names = ((_KIND_OF_ELEMENT.sub("", key), items) for key, items in value.items())
    return joined(
        (_ACRONYMS.get(name, name[0].lower() + name[1:]), list(map(_renamed, items)))
        for name, items in names
    )


def _landing_page(record_url: str) -> list[str]:
    """GeoNetwork's page for the record. It is all that identifies a record with no UUID."""
    ids = parse_qs(urlsplit(record_url).query).get("identifier", [])
    return [urljoin(record_url, f"catalog.search#/metadata/{id}") for id in ids]


def _people(fields: Node, path: str, role: str) -> list[Node]:
    people = take_nodes(fields, f"{path}/person", text_as="name")
    return [thing("Person", person, roleName=role) for person in people]


def _study(fields: Node) -> Node:
    parents = [_study(parent) for parent in take_nodes(fields, "investigation")]
    return thing("CreativeWork", fields, {"title": "name"}, isPartOf=parents)
