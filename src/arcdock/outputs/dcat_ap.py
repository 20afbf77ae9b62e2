"""A page of an RDI's datasets as a catalogue of DCAT-AP 3, in Turtle, with Hydra's paging."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from arcdock.dataset.coordinates import spelled
from arcdock.dataset.dates import period
from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import Agent, DataDownload, GeoCoordinates, Part, Person, Place
from arcdock.dataset.places import Box, Geo, box_of
from arcdock.dataset.schemes import DOI
from arcdock.kernel.rdis import Rdi
from arcdock.outputs import values
from arcdock.outputs.privacy import PublicDataset
from arcdock.outputs.values import LeftOut

MEDIA_TYPE = "text/turtle"
NO_TITLE, NO_DESCRIPTION = LeftOut("has no title"), LeftOut("has no description")

_PREFIXES = {
    "adms": "http://www.w3.org/ns/adms#",
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gsp": "http://www.opengis.net/ont/geosparql#",
    "hydra": "http://www.w3.org/ns/hydra/core#",
    "locn": "http://www.w3.org/ns/locn#",
    "org": "http://www.w3.org/ns/org#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "vcard": "http://www.w3.org/2006/vcard/ns#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_LANGUAGES = "http://publications.europa.eu/resource/authority/language/"
_MEDIA_TYPES = "https://www.iana.org/assignments/media-types/"
_MEDIA_TYPE = re.compile(r"(?:application|audio|image|model|text|video)/[a-z\d.+-]+")
_DATE_TYPES = {len("2000"): "gYear", len("2000-01"): "gYearMonth", len("2000-01-01"): "date"}
_DECIMAL, _BYTES = re.compile(r"[0-9]+(?:\.[0-9]+)?"), re.compile(r"([0-9]+)(?: ?B| bytes)?")


class Paging(NamedTuple):
    """The addresses of pages, and how many datasets all of them have together."""

    this: str
    first: str
    next: str | None = None
    total: int | None = None


class _Node(NamedTuple):
    """An RDF node. It has classes because DCAT-AP demands them of everything that is linked."""

    classes: str
    properties: "_Properties"
    iri: str | None = None


type _Value = _Node | NamedNode | Literal | str | None
type _Properties = dict[str, Iterable[_Value]]


def why_left_out(dataset: PublicDataset) -> LeftOut | None:
    if not dataset.name:
        return NO_TITLE
    return None if dataset.description else NO_DESCRIPTION


def page_of(
    rdi: Rdi, iri: str, datasets: Iterable[tuple[str, PublicDataset]], paging: Paging
) -> bytes:
    """`iri` names the catalogue. Each dataset comes with its IRI, which is its public page."""
    title, home = rdi.title or rdi.name, values.as_uri(rdi.url)
    listed = [_dataset(rdi, *pair) for pair in datasets if not why_left_out(pair[1])]
    catalog: _Properties = {
        "dct:title": [title],
        "dct:description": [rdi.description or f"The datasets of {title}."],
        "dct:publisher": [_Node("foaf:Agent", {"foaf:name": [title]})],
        "foaf:homepage": [_linked("foaf:Document", home)],
        "dcat:dataset": listed,
    }
    total = None if paging.total is None else _typed(str(paging.total), "xsd:integer")
    view: _Properties = {
        "hydra:first": [_iri(paging.first)],
        "hydra:next": [_iri(paging.next)],
        "hydra:totalItems": [total],
    }
    triples = _Triples()
    triples.add(_Node("dcat:Catalog", catalog, iri))
    triples.add(_Node("hydra:PartialCollectionView", view, paging.this))
    return serialize(triples.all, format=RdfFormat.TURTLE, prefixes=_PREFIXES) or b""


class _Triples:
    """Collects triples. Blank nodes are numbered, so the same datasets give the same bytes."""

    def __init__(self) -> None:
        self.all: dict[Triple, None] = {}
        self._numbers = count(1)

    def add(self, node: _Node) -> None:
        waiting = [(self._name(node), node)]
        for subject, one in waiting:
            for kind in one.classes.split():
                self.all[Triple(subject, _term("rdf:type"), _term(kind))] = None
            for key, held in one.properties.items():
                for value in filter(None, held):
                    if isinstance(value, _Node):
                        waiting.append((name := self._name(value), value))
                        term: NamedNode | BlankNode | Literal = name
                    else:
                        term = Literal(value) if isinstance(value, str) else value
                    self.all[Triple(subject, _term(key), term)] = None

    def _name(self, node: _Node) -> NamedNode | BlankNode:
        return _iri(node.iri) or BlankNode(f"b{next(self._numbers)}")


@lru_cache
def _term(name: str) -> NamedNode:
    prefix, _, local = name.partition(":")
    return NamedNode(_PREFIXES[prefix] + local)


def _iri(url: str | None) -> NamedNode | None:
    try:
        return NamedNode(url) if url else None
    except ValueError:
        return None


def _typed(text: str, datatype: str) -> Literal:
    return Literal(text, datatype=_term(datatype))


def _linked(classes: str, url: str | None) -> _Node | None:
    return _Node(classes, {}, url) if _iri(url := values.as_uri(url)) else None


def _labelled(classes: str, label: str) -> _Node | None:
    return _Node(classes, {"rdfs:label": [label]}) if label else None


def _dataset(rdi: Rdi, iri: str, dataset: PublicDataset) -> _Node:
    licences = [
        _linked("dct:LicenseDocument", values.licence_url(one))
        or _Node("dct:LicenseDocument", {"dct:title": [one.name]})
        for one in dataset.license
    ]
    topics = values.topics_of(dataset)
    related = (*dataset.citation, *dataset.is_based_on)
    resolution = _DECIMAL.fullmatch(dataset.spatial_resolution_in_meters or "")
    conditions = "\n".join(dataset.conditions_of_access)
    properties: _Properties = {
        "dct:title": [dataset.name],
        "dct:alternative": dataset.alternate_name,
        "dct:description": [dataset.description],
        **_identifiers(dataset),
        "dcat:landingPage": [_linked("foaf:Document", dataset.url)],
        **_people(dataset),
        "dct:created": [_date(dataset.date_created)],
        "dct:issued": [_date(dataset.date_published)],
        "dct:modified": [_date(dataset.date_modified)],
        "dcat:version": [dataset.version],
        "adms:versionNotes": [one.sentence for one in dataset.corrections],
        "dct:language": map(_language, dataset.in_language),
        "dcat:keyword": [term.name for term in topics],
        "dct:subject": [_concept(term.name, term.url) for term in topics if term.url],
        **({} if dataset.subjects else _default_subjects(rdi)),
        "dct:license": licences,
        "dct:accessRights": [_labelled("dct:RightsStatement", conditions)],
        "dct:spatial": [one for place in dataset.spatial_coverage for one in _locations(place)],
        "dcat:spatialResolutionInMeters": [resolution and _typed(resolution[0], "xsd:decimal")],
        "dct:temporal": map(_period, dataset.temporal_coverage),
        "dct:relation": [_iri(values.link_of(one)) for one in related],
        "dct:isPartOf": [_iri(values.link_of(one)) for one in dataset.is_part_of],
        "dct:hasPart": [_iri(values.link_of(one)) for one in dataset.has_part],
        "dcat:distribution": [_distribution(one, licences) for one in dataset.distribution],
    }
    return _Node("dcat:Dataset", properties, iri)


def _identifiers(dataset: PublicDataset) -> _Properties:
    doi = doi_url(dataset.doi)
    others = (one.value for one in values.own_identifiers(dataset) if one.scheme != DOI)
    notation = doi and _Node("adms:Identifier", {"skos:notation": [_typed(doi, "xsd:anyURI")]})
    return {"dct:identifier": [doi, *others], "adms:identifier": [notation]}


def _people(dataset: PublicDataset) -> _Properties:
    return {
        "dct:creator": map(_agent, values.in_part(dataset, Part.CREATOR)),
        "dct:contributor": map(_agent, values.in_part(dataset, Part.CONTRIBUTOR)),
        # DCAT-AP allows one publisher.
        "dct:publisher": map(_agent, dataset.publisher[:1]),
        "dcat:contactPoint": [
            _Node("vcard:Kind", {"vcard:fn": [one.name]})
            for one in values.in_part(dataset, Part.MAINTAINER)
        ],
    }


def _agent(agent: Agent) -> _Node:
    """Always a blank node. Under a shared IRI, one dataset's spelling would show in another."""
    properties: _Properties = {"foaf:name": [agent.name], "dct:identifier": [values.id_of(agent)]}
    if not isinstance(agent, Person):
        return _Node("foaf:Agent foaf:Organization", properties)
    properties["foaf:givenName"] = [agent.given_name]
    properties["foaf:familyName"] = [agent.family_name]
    properties["org:memberOf"] = map(_agent, agent.affiliation)
    return _Node("foaf:Agent foaf:Person", properties)


def _concept(name: str, url: str | None) -> _Node:
    return _Node("skos:Concept", {"skos:prefLabel": [name]}, values.as_uri(url))


def _default_subjects(rdi: Rdi) -> _Properties:
    if not rdi.defaults.about:
        return {}
    return {
        "dcat:theme": [_concept(one.name, one.url) for one in rdi.defaults.about],
        "dct:provenance": [_labelled("dct:ProvenanceStatement", values.default_note(rdi))],
    }


def _date(iso: str | None) -> Literal | None:
    if not iso or iso == "..":
        return None
    if kind := _DATE_TYPES.get(len(iso)):
        return _typed(iso, f"xsd:{kind}")
    return _typed(datetime.fromisoformat(iso).isoformat(), "xsd:dateTime")


def _period(text: str) -> _Node | None:
    if not (iso := period(text)):
        return _labelled("dct:PeriodOfTime", text)
    ends = list(map(_date, iso.split("/")))
    return _Node("dct:PeriodOfTime", {"dcat:startDate": ends[:1], "dcat:endDate": ends[-1:]})


@lru_cache
def _language(tag: str) -> _Node | None:
    import langcodes  # It is slow to load.

    try:
        return _linked("dct:LinguisticSystem", _LANGUAGES + langcodes.get(tag).to_alpha3().upper())
    except (LookupError, ValueError):
        return None


def _locations(place: Place) -> list[_Node]:
    """One location for each shape of the place, since DCAT-AP allows a location only one."""
    shapes = [_shape(geo, box) for geo in place.geo if (box := box_of(geo))]
    if not shapes and place.name:
        shapes = [{}]
    return [_Node("dct:Location", {"skos:prefLabel": [place.name], **one}) for one in shapes]


def _shape(geo: Geo, box: Box) -> _Properties:
    south, west, north, east = box
    if isinstance(geo, GeoCoordinates):
        return {"dcat:centroid": [_typed(f"POINT({spelled(west, south)})", "gsp:wktLiteral")]}
    # WKT cannot cross the 180th meridian.
    spans = [(west, east)] if west <= east else [(west, 180.0), (-180.0, east)]
    rings = [
        ", ".join(map(spelled, (w, e, e, w, w), (south, south, north, north, south)))
        for w, e in spans
    ]
    wkt = f"MULTIPOLYGON((({')), (('.join(rings)})))" if rings[1:] else f"POLYGON(({rings[0]}))"
    shape: _Properties = {"dcat:bbox": [_typed(wkt, "gsp:wktLiteral")]}
    if ring := ", ".join(f"{east} {north}" for north, east in values.ring_of(geo)):
        outline = _typed(f"POLYGON(({ring}))", "gsp:wktLiteral")
        shape["locn:geometry"] = [_Node("locn:Geometry", {"gsp:asWKT": [outline]})]
    return shape


def _distribution(file: DataDownload, licences: list[_Node]) -> _Node | None:
    if not (url := _iri(values.as_uri(file.content_url))):
        return None
    kind = file.encoding_format if isinstance(file.encoding_format, str) else ""
    size = _BYTES.fullmatch(file.content_size or "")
    properties: _Properties = {
        "dct:title": [file.name],
        "dct:description": [file.description],
        "dcat:accessURL": [url],
        "dcat:byteSize": [size and _typed(size[1], "xsd:nonNegativeInteger")],
        # DCAT-AP allows one licence. If the dataset has several, this file's is not known.
        "dct:license": [] if licences[1:] else licences,
    }
    if _MEDIA_TYPE.fullmatch(kind):
        properties["dcat:mediaType"] = [_linked("dct:MediaType", _MEDIA_TYPES + kind)]
    else:
        properties["dct:format"] = [_labelled("dct:MediaTypeOrExtent", kind)]
    return _Node("dcat:Distribution", properties)
