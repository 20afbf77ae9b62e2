"""Dublin Core in XML: OAI-PMH's oai_dc and CSW's csw:Record."""

from collections.abc import Iterator
from typing import Any

from arcdock.crate.nodes import Node
from arcdock.dataset.dates import iso_date
from arcdock.dataset.identifiers import DOI_RESOLVER, doi_in, is_url
from arcdock.sources.formats import gml, xml
from arcdock.sources.formats.fields import (
    are_no_data,
    coverage,
    finished,
    identifiers,
    is_licence,
    is_own_doi,
    joined,
    take,
    texts,
    thing,
)
from arcdock.sources.records import Document

_TERMS = {
    "title": "name",
    "alternative": "alternateName",
    "abstract": "description",
    "subject": "keywords",
    "type": "additionalType",
    "format": "encodingFormat",
    "language": "inLanguage",
    "source": "isBasedOn",
    "created": "dateCreated",
    "issued": "datePublished",
    "modified": "dateModified",
    "spatial": "spatialCoverage",
    "temporal": "temporalCoverage",
    "accessRights": "conditionsOfAccess",
    "rightsHolder": "copyrightHolder",
}
# OpenAIRE's guidelines put a record's own DOI among its relations.
_OPENAIRE_DOI = "info:eu-repo/semantics/altIdentifier/doi/"


def read(document: Document) -> list[Node]:
    root = xml.parsed(document.body)
    boxes = list(_take_boxes(root))
    fields = xml.fields_of(root, prose=("title", "description", "abstract"))
    if are_no_data(fields.get("type")):
        return []
    values = joined([*_identifiers(fields), *coverage(take(fields, "coverage"))])
    pages = [text for text in texts(values.get("identifier")) if is_url(text) and not doi_in(text)]
    rights = take(fields, "rights")
    dataset = thing(
        "Dataset",
        fields,
        _TERMS,
        url=pages[:1],
        datePublished=_take_publication_date(fields),
        license=[one for one in rights if is_licence(one)],
        usageInfo=[one for one in rights if not is_licence(one)],
        spatialCoverage=boxes,
    )
    return finished(joined([*dataset.items(), *values.items()]))


def _take_boxes(root: xml.Element) -> Iterator[Node]:
    for element in list(root.iterchildren("{*}BoundingBox", "{*}WGS84BoundingBox")):
        if box := gml.box_of_ows(element):
            yield thing("Place", {}, geo=thing("GeoShape", {}, box=box))
        elif outline := gml.wkt_of(element):
            yield thing("Place", {}, geo=outline)
        else:
            continue
        root.remove(element)


def _identifiers(fields: Node) -> Iterator[tuple[str, Any]]:
    titles = texts(fields.get("title"))
    yield from identifiers(take(fields, "identifier"), titles)
    for related in texts(fields.get("relation")):
        if related.startswith(_OPENAIRE_DOI):
            yield "sameAs", DOI_RESOLVER + related.removeprefix(_OPENAIRE_DOI)
    for link in fields.get("URI", ()):  # A catalogue's links.
        if isinstance(link, dict):
            addresses = texts(link.get("value"))
            yield "sameAs", [one for one in addresses if is_own_doi(one, link, titles)]


def _take_publication_date(fields: Node) -> list[str]:
    """Takes the date of publication, if the record's unlabelled dates leave no doubt of it.

    Dates with a time of day are passed over: in DSpace, those are the dates of the deposit.
    """
    if "issued" in fields:
        return []
    key = "date" if "date" in fields else "available"
    given = set(texts(fields.get(key)))
    if len(given) == 1:
        return texts(take(fields, key))[:1]
    days = sorted(text for text in given if iso_date(text) and ":" not in text)
    is_one = days and all(days[-1].startswith(day) for day in days)
    return days[-1:] if is_one else []
