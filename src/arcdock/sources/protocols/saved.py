"""Lists the records in a file: one record, several, or a catalogue's saved reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from arcdock.crate.text import utf8_of
from arcdock.dataset.identifiers import is_url
from arcdock.sources.formats import (
    datacite,
    dublin_core,
    iso19139,
    iso_profiles,
    mods,
    page,
    phenoroam,
    regal,
    xml,
)
from arcdock.sources.protocols import dcat
from arcdock.sources.records import UNKNOWN_FORMAT, Document, Format, Record, SourceError

_BY_NAME: dict[str, Format] = {
    "mods": mods.read,
    "mycoreobject": mods.read,
    "metadataDataset": phenoroam.read,
}
_DUBLIN_CORE_TITLES = (
    "{http://purl.org/dc/elements/1.1/}title",
    "{http://purl.org/dc/terms/}title",
)
# Recognises HTML by the first element alone, since a record's description may hold HTML too.
_HTML = re.compile(
    rb"\s*+(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+)*+"
    rb"<(?:!doctype html|html|head|body|div|script|meta)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_TURTLE = re.compile(rb"\s*(?:[@#]|PREFIX|BASE|<\w+:[^\s>]*>\s*(?:a\s|<\w+:/))", re.IGNORECASE)
_DCAT = re.compile(rb"w3\.org\\?/ns\\?/dcat#")
_KEYS_OF_REGAL = {"catalogId", "isDescribedBy", "rdftype"}


def records_in(file: Document) -> list[Record] | None:
    """The file's records. None for schema.org in JSON or HTML, which `formats.page` reads."""
    text = utf8_of(file.body)
    if page.is_json(file.body):
        is_dcat = _DCAT.search(text) and not _has_schema_org(file)
        return _of_dcat(text) if is_dcat else _of_regal(text, file.url)
    if _TURTLE.match(text):
        records = _of_dcat(text)
    elif _HTML.match(text or file.body):
        return None
    else:
        is_xml = (text or file.body).lstrip().startswith(b"<")
        records = list(_of_xml(xml.parsed(file.body), file)) if is_xml else []
    if not records:
        raise SourceError(UNKNOWN_FORMAT)
    return records


def _has_schema_org(file: Document) -> bool:
    return any(not isinstance(found, SourceError) for found in page.read_list(file))


def _of_xml(element: xml.Element, file: Document) -> Iterator[Record]:
    if xml.name_of(element) == "RDF":
        yield from _of_dcat(xml.serialised(element))
    elif format := _format_of(element):
        # A file that is one record keeps its bytes, so the next push can tell that it is unchanged.
        body = file.body if element.getparent() is None else xml.serialised(element)
        # OAI-PMH names the record in a header beside its metadata.
        ids = (xml.text_at(one, "header/identifier") for one in element.iterancestors("{*}record"))
        yield Record(file.url, format, body, next(ids, None) or None)
    else:
        for child in element:
            yield from _of_xml(child, file)


def _format_of(element: xml.Element) -> Format | None:
    name = xml.name_of(element)
    if iso_profiles.is_record(element) or name == "FC_FeatureCatalogue":
        return iso19139.read
    if name == "resource" and element.find("{*}titles") is not None:
        return datacite.read
    if name not in _BY_NAME and next(element.iterchildren(*_DUBLIN_CORE_TITLES), None) is not None:
        return dublin_core.read
    return _BY_NAME.get(name)


def _of_dcat(body: bytes) -> list[Record]:
    """The DCAT records. A file has no base URL, so a relative IRI is not kept as a record's id."""
    records = dcat.read_page(Document("", body)).records
    return [
        one if is_url(one.id or "") else msgspec.structs.replace(one, id=None) for one in records
    ]


def _of_regal(text: bytes, url: str) -> list[Record] | None:
    if b'"contentType"' not in text:
        return None
    with suppress(ValueError):
        entries = found if isinstance(found := json.loads(text), list) else [found]
        if all(isinstance(one, dict) and _KEYS_OF_REGAL & one.keys() for one in entries):
            return [Record(url, regal.read, json.dumps(one).encode()) for one in entries]
    return None
