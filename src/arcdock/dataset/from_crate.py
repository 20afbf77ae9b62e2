"""Reads a dataset's description from an ARC RO-Crate, whoever made it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from arcdock.contracts.corrections import Correction
from arcdock.crate.graph import Graph, id_of, size_of
from arcdock.crate.nodes import ROOT_ID, Node
from arcdock.crate.payload import RoCratePayload
from arcdock.crate.stamps import without_made_up_dates
from arcdock.crate.text import parse_exactly
from arcdock.dataset.contacts import has_role
from arcdock.dataset.corrections import corrected, marks_of
from arcdock.dataset.description import read_dataset
from arcdock.dataset.harvester import (
    doi_of_own_publication,
    in_comments,
    in_tables,
    landing_page_in_tables,
)
from arcdock.dataset.identifiers import is_url
from arcdock.dataset.model import Agent, Contact, Dataset
from arcdock.dataset.properties import Properties, Reading, Value
from arcdock.dataset.to_crate import stated
from arcdock.dataset.wording import NO_LICENCE
from arcdock.kernel.errors import TooLargeError

_ALLOWANCE, _ALLOWANCE_PER_BYTE = 1 << 20, 10
_OVERVIEW = (
    *("name", "headline", "description", "abstract", "license", "conditionsOfAccess"),
    *("identifier", "doi", "sameAs", "url", "mainEntityOfPage"),
)
_FILE_TYPES = frozenset({"File", "DataDownload"})


def described(utf8: bytes, corrections: Sequence[Correction] = ()) -> Dataset:
    """Reads a valid crate. Two crates with the same content give the same description."""
    document = parse_exactly(utf8, may_share_references=True)
    del utf8  # A huge crate's text need not stay in memory beside its graph.
    crate = RoCratePayload.model_construct(graph=document["@graph"], context=document["@context"])
    identifier, crate = crate.identifier, corrected(crate, corrections)
    nodes = without_made_up_dates(crate)
    allowance = _ALLOWANCE + _ALLOWANCE_PER_BYTE * size_of(nodes)
    try:
        dataset = _described(Graph(nodes, allowance, crate.context or {}), identifier)
    except TooLargeError:
        dataset = Dataset(identifier, crate.name, crate.description)
    return replace(dataset, corrections=marks_of(corrections))


def overview_of(graph: Graph, identifier: str, contacts: tuple[Contact, ...]) -> Dataset:
    """A cheap `Dataset` for the README: title, description, people, terms of use and links.

    The converter gives the root's `contacts`, which it has read already.
    """
    root = graph.by_id[ROOT_ID]
    own = {key: root[key] for key in _OVERVIEW if key in root}
    commented = in_comments(graph, root)
    commented = {key: commented[key] for key in (*_OVERVIEW, "creator") if key in commented}
    node = _joined(graph, own, commented, {"mainEntityOfPage": landing_page_in_tables(graph)})
    dataset = _read(graph, node, identifier)
    return replace(dataset, contacts=contacts + dataset.contacts)


def _described(graph: Graph, identifier: str) -> Dataset:
    root, in_rows = graph.by_id[ROOT_ID], in_tables(graph)
    node = _joined(graph, root, in_comments(graph, root), in_rows)
    node["about"] = [*graph.values(root, "about"), *in_rows["about"]]
    node["hasPart"] = [
        part for part in graph.nodes(root, "hasPart") if graph.types(part) == ["CreativeWork"]
    ]
    if "distribution" not in node:
        node["distribution"] = list(_files(graph, root))
    dataset = _read(graph, node, identifier)
    files = (one for one in dataset.distribution if is_url(one.content_url or ""))
    return replace(
        dataset,
        other_identifiers=tuple(one for one in dataset.other_identifiers if one != identifier),
        contacts=tuple(one for one in dataset.contacts if one.parts),
        publisher=dataset.publisher or _in_role(dataset, "publisher"),
        funder=dataset.funder or _in_role(dataset, "funder"),
        distribution=dataset.distribution if "distribution" in root else tuple(files),
    )


def _joined(graph: Graph, root: Node, commented: Node, in_rows: Node) -> Node:
    """One node of three: the root's own values win over its comments, and those over the tables."""
    own = stated(root | {"license": _licences(graph, root), "@id": None})
    node = stated(in_rows) | commented | own
    for key in commented.keys() & {"identifier", "creator", "maintainer"}:
        node[key] = [own.get(key), *commented[key]]
    return node


def _read(graph: Graph, node: Node, identifier: str) -> Dataset:
    dataset = read_dataset(Properties(Reading(graph, of_crate=True), node), identifier)
    return dataset if dataset.doi else replace(dataset, doi=doi_of_own_publication(graph))


def _licences(graph: Graph, root: Node) -> list[Value]:
    """The root's licences. arctrl writes an ARC's LICENSE file as a node with only a text."""
    found: list[Value] = []
    for one in graph.values(root, "license"):
        text = one if isinstance(one, str) else graph.text(one, "text")
        if text != NO_LICENCE:
            is_link = text and is_url(text) and len(text.split()) == 1
            found.append(text if text and is_link and "name" not in one else one)
    return found


def _in_role(dataset: Dataset, role: str) -> tuple[Agent, ...]:
    """The contacts that have this role. ISA lists publishers and funders only as contacts."""
    return tuple(one.agent for one in dataset.contacts if has_role(one, role))


def _files(graph: Graph, root: Node) -> Iterator[Node]:
    """The files with an address, among the parts of the root and of its studies and assays."""
    waiting, met = [root], {id(root)}
    while waiting:
        for part in graph.values(waiting.pop(), "hasPart"):
            if isinstance(part, str) or id(part) in met:
                continue
            met.add(id(part))
            if _FILE_TYPES.isdisjoint(graph.types(part)):
                waiting.append(part)
            elif "contentUrl" in part or "url" in part or "://" in id_of(part):
                yield part
