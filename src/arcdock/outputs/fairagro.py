"""A dataset in schema.org, as FAIRagro's Publication Metadata Set and Agrischemas prescribe."""

import msgspec

from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import doi_url
from arcdock.dataset.model import (
    Agent,
    Contact,
    CreativeWork,
    DataCatalog,
    GeoShape,
    Organization,
    Part,
    Person,
    Place,
    Sample,
)
from arcdock.dataset.places import Geo, box_of
from arcdock.dataset.schemes import DOI, URL, Identifier, identifier_in
from arcdock.dataset.to_crate import BIOSCHEMAS, plain_properties, stated
from arcdock.kernel.rdis import Rdi
from arcdock.outputs import values
from arcdock.outputs.privacy import PublicDataset, public_link

_CONTEXT = {"@vocab": "https://schema.org/"}
_REGISTRY = "https://registry.identifiers.org/registry/"
_ACCESS_RIGHTS = "http://purl.org/dc/terms/accessRights"
# The profile spells DCAT's namespace with https, and its readers look for that.
_RESOLUTION = "https://www.w3.org/ns/dcat#spatialResolutionInMeters"


def json_of(
    dataset: PublicDataset, rdi: Rdi, *, pulled_from: str | None = None, page: str | None = None
) -> bytes:
    """One line, with a context of its own. A mandatory field that the dataset lacks is absent.

    `pulled_from` is the landing page of a dataset that names none. With `page`, its public page,
    the dataset gets an `@id`. In a list it has none, since readers merge nodes that share a DOI.
    """
    doi = doi_url(dataset.doi)
    authors = [_author(one) for one in dataset.contacts if Part.CREATOR in one.parts]
    node = {
        "@context": _CONTEXT | BIOSCHEMAS if dataset.samples or dataset.processes else _CONTEXT,
        "@type": "Dataset",
        "@id": page and (doi or page),
        **plain_properties(dataset),
        "identifier": [_identifier(one, rdi.name) for one in values.own_identifiers(dataset)],
        "alternateName": None,
        "alternativeHeadline": dataset.alternate_name,
        "url": dataset.url or public_link(pulled_from) or doi or page,
        "sameAs": list(filter(None, (doi, *values.other_pages(dataset)))),
        "author": authors,
        "creator": authors,
        "contributor": list(map(_agent, values.in_part(dataset, Part.CONTRIBUTOR))),
        "maintainer": list(map(_agent, values.in_part(dataset, Part.MAINTAINER))),
        "publisher": list(map(_agent, dataset.publisher)),
        "funder": list(map(_agent, dataset.funder)),
        "about": _about(dataset, rdi),
        "keywords": values.keywords_of(dataset),
        **_licences(dataset),
        _ACCESS_RIGHTS: dataset.conditions_of_access,
        "includedInDataCatalog": _one_or_all(_catalogs(dataset, rdi)),
        "spatialCoverage": list(map(_located, dataset.spatial_coverage)),
        "temporalCoverage": _one_or_all(list(dataset.temporal_coverage)),
        _RESOLUTION: dataset.spatial_resolution_in_meters,
        "variableMeasured": dataset.variable_measured,
        "hasPart": list(map(_work, dataset.has_part)),
        "isPartOf": list(map(_work, dataset.is_part_of)),
        "isBasedOn": list(map(_work, dataset.is_based_on)),
        "citation": list(map(_work, dataset.citation)),
        "distribution": dataset.distribution,
        "correction": dataset.corrections,
    }
    return msgspec.json.encode(stated(node))


def _one_or_all[T](held: list[T]) -> T | list[T]:
    """A single value alone, as the profile asks. Several stay a list, so that none is lost."""
    return held[0] if len(held) == 1 else held


def _identifier(identifier: Identifier, issuer: str | None = None) -> Node:
    """The identifier as a PropertyValue. If it has no scheme, `issuer` is given as its scheme."""
    value, scheme = identifier
    kind = f"{_REGISTRY}doi" if scheme == DOI else scheme or issuer
    url = doi_url(value) if scheme == DOI else value if scheme == URL else None
    return stated({"@type": "PropertyValue", "propertyID": kind, "value": value, "url": url})


def _agent(agent: Agent) -> Node:
    node: Node = msgspec.to_builtins(agent)
    if id := values.id_of(agent):
        scheme = _REGISTRY + ("orcid" if isinstance(agent, Person) else "ror")
        node["identifier"] = _identifier(Identifier(id.rpartition("/")[2], scheme))
    elif isinstance(agent, Organization) and agent.identifier:
        node["identifier"] = _identifier(identifier_in(agent.identifier))
    if isinstance(agent, Person) and agent.affiliation:
        node["affiliation"] = _one_or_all(list(map(_agent, agent.affiliation)))
    return node


def _author(contact: Contact) -> Node:
    is_to_be_asked = Part.MAINTAINER in contact.parts
    return _agent(contact.agent) | ({"additionalType": "Contact Point"} if is_to_be_asked else {})


def _about(dataset: PublicDataset, rdi: Rdi) -> list[object]:
    mark = {"disambiguatingDescription": values.default_note(rdi)}
    defaults = [
        stated({"@type": "DefinedTerm", "name": one.name, "url": one.url}) | mark
        for one in rdi.defaults.about
    ]
    samples = map(_located, dataset.samples)
    return [*(dataset.subjects or defaults), *dataset.organisms, *samples, *dataset.processes]


def _licences(dataset: PublicDataset) -> Node:
    """`license` is a URL. A licence that has none is given by its name, among the terms of use."""
    found = {one: values.licence_url(one) for one in dataset.license}
    return {
        "license": _one_or_all(list(dict.fromkeys(filter(None, found.values())))),
        "usageInfo": [one for one, url in found.items() if not url],
    }


def _catalogs(dataset: PublicDataset, rdi: Rdi) -> list[Node]:
    """The RDI stands in where the dataset names no catalog, if the RDIs file describes it."""
    if dataset.included_in_data_catalog or not (rdi.title or rdi.url):
        return list(map(_work, dataset.included_in_data_catalog))
    return [_work(DataCatalog(rdi.title or rdi.name, url=rdi.url or None))]


def _narrowly_typed(thing: Place | CreativeWork | DataCatalog) -> Node:
    """The profile's readers tell a city from a country, and a book from a dataset, by `@type`."""
    node: Node = msgspec.to_builtins(thing)
    node["@type"] = node.pop("additionalType", node["@type"])
    return node


def _work(work: CreativeWork | DataCatalog) -> Node:
    node = _narrowly_typed(work)
    if work.identifier:
        node["identifier"] = _identifier(identifier_in(work.identifier))
    if isinstance(work, CreativeWork) and work.author:
        node["author"] = list(map(_agent, work.author))
    return node


def _located(thing: Place | Sample) -> Node:
    node = _narrowly_typed(thing) if isinstance(thing, Place) else msgspec.to_builtins(thing)
    return node | {"geo": _one_or_all(list(map(_geo, thing.geo)))} if thing.geo else node


def _geo(geo: Geo) -> Geo | Node:
    """A shape that no map can show is passed on as text, so that no reader draws it."""
    if box_of(geo):
        return geo
    text = " ".join(filter(None, msgspec.structs.astuple(geo)))
    return {"@type": GeoShape.__name__, "description": text}
