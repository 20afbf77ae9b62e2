"""What a dataset is about: subjects, organisms, samples and processes; and what it measures.

FAIRagro's Agrischemas put crops, soils, plots and sensors under `about`, each with its
`additionalProperty`.
"""

from typing import NamedTuple

from arcdock.crate.graph import Graph, id_of, types_of, unwrapped
from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import url_in
from arcdock.dataset.keywords import term_in
from arcdock.dataset.model import (
    DefinedTerm,
    LabProcess,
    LabProtocol,
    PropertyValue,
    Sample,
    Taxon,
)
from arcdock.dataset.named_values import by_name, named_values
from arcdock.dataset.places import places_of
from arcdock.dataset.properties import Properties, Value

_SAMPLE_TYPES = ("BioSample", "Sample", "Place", "Product")
_TERM_TYPES = frozenset({"DefinedTerm", "CategoryCode", "Thing"})
_NO_SAMPLES = frozenset({"Taxon", "LabProcess", "Dataset", "Person", "Organization"})


class Subjects(NamedTuple):
    terms: tuple[DefinedTerm, ...]
    organisms: tuple[Taxon, ...]
    samples: tuple[Sample, ...]
    processes: tuple[LabProcess, ...]


def subjects_of(dataset: Properties) -> Subjects:
    """Takes what `about` lists. Anything else there, such as a person or an event, is not taken."""
    return Subjects(
        organisms=by_name(set(dataset.take_described("about", _taxon))),
        # Not a set: two different samples may have the same description.
        samples=by_name(dataset.take_each("about", lambda one: _sample(dataset, one))),
        processes=by_name(dataset.take_each("about", lambda one: _process(dataset, one))),
        terms=by_name(set(dataset.take_described("about", _subject))),
    )


def variables_of(dataset: Properties) -> tuple[PropertyValue, ...]:
    return tuple(dict.fromkeys(named_values(dataset, "variableMeasured")))


def sample_type(graph: Graph, node: Node) -> str | None:
    """The schema.org type under which a node of `about` is a sample, if it is one."""
    types = graph.types(node)
    if known := next((kind for kind in _SAMPLE_TYPES if kind in types), None):
        return known
    if "additionalProperty" not in node or _NO_SAMPLES.intersection(types):
        return None
    return "Thing" if types else "Sample"


def with_organisms(datasets: list[Node], top: list[Node]) -> list[Node]:
    """The datasets, with the taxa among a document's `top` nodes added to their `about`.

    Where there are several datasets, a taxon belongs to the one that it follows.
    """
    taxa = [node for node in top if "Taxon" in types_of(node)]
    if not taxa:
        return datasets
    parents = {
        id_of(one) if isinstance(one, dict) else one
        for node in taxa
        for one in unwrapped(node.get("parentTaxon"))
    }
    own = {id(node) for node in taxa if not id_of(node) or id_of(node) not in parents}
    listed = [node for node in top if id(node) in own or "Dataset" in types_of(node)]
    beside: dict[int, list[Node]] = {id(node): [] for node in datasets}
    if len(datasets) == 1 and len(listed) - len(own) <= 1:
        beside[id(datasets[0])] = [node for node in listed if id(node) in own]
    elif listed and id(listed[0]) not in own:
        by_id = {id_of(node): beside[id(node)] for node in datasets if id_of(node)}
        for node in listed:
            if id(node) not in own:
                following = beside.get(id(node), by_id.get(id_of(node), []))
            else:
                following.append(node)
    return [
        node | {"about": [node.get("about"), *beside[id(node)]]} if beside[id(node)] else node
        for node in datasets
    ]


def _subject(node: Properties) -> DefinedTerm | None:
    return term_in(node) if _TERM_TYPES.issuperset(node.types) else None


def _taxon(node: Properties) -> Taxon | None:
    if "Taxon" not in node.types:
        return None
    url = node.take_identifier(url_in, "@id", "url", "sameAs", "identifier")
    name = node.take_text("name", "scientificName") or url
    common = [key for key in node.node if key.endswith(("alternateName", "vernacularName"))]
    others = tuple(sorted(set(node.take_texts(*common))))
    return Taxon(name, url, node.take_text("taxonRank"), others) if name else None


def _sample(dataset: Properties, value: Value) -> list[Sample]:
    if isinstance(value, str) or not (kind := sample_type(dataset.reading.graph, value)):
        return []
    node = dataset.of(value)
    node.keep("Type", *sorted(set(node.types) - {kind}))
    place = node.of({"spatialCoverage": [{"geo": shape} for shape in node.take("geo")]})
    geo = tuple(shape for one in places_of(place) for shape in one.geo)
    for detail in place.rest():
        node.keep(*detail)
    sample = Sample(
        kind,
        node.take_text("name"),
        node.take_text("additionalType"),
        named_values(node, "additionalProperty"),
        geo,
        node.rest(),
    )
    return [] if sample == Sample(kind) else [sample]


def _process(dataset: Properties, value: Value) -> list[LabProcess]:
    if "LabProcess" not in (node := dataset.of(value)).types:
        return []
    process = LabProcess(
        node.take_text("name"),
        node.take_text("additionalType"),
        tuple(node.take_described("executesLabProtocol", _protocol)),
        named_values(node, "parameterValue"),
        node.rest(),
    )
    return [] if process == LabProcess() else [process]


def _protocol(node: Properties) -> LabProtocol | None:
    purpose = node.take_identifier(url_in, "intendedUse") or node.take_text("intendedUse")
    protocol = LabProtocol(node.take_text("name"), purpose)
    return None if protocol == LabProtocol() else protocol
