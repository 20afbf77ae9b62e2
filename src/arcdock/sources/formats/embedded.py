"""Reads Microdata and RDFa into JSON-LD. Import it late: its libraries are slow to load."""

from collections.abc import Collection
from typing import Any, cast

import rdflib
from extruct.utils import parse_html, parse_xmldom_html
from extruct.w3cmicrodata import MicrodataExtractor
from pyRdfa import Options, builtInTransformers
from pyRdfa.host import HostLanguage
from pyRdfa.parse import parse_one_node
from pyRdfa.state import ExecutionContext

from arcdock.crate.nodes import Node


def microdata(html: bytes, base: str) -> list[Node]:
    tree = parse_html(html, "utf-8")
    # Many pages leave out the `datetime` attribute and put the date in the element's text.
    for element in tree.xpath("//time[@itemprop and not(@datetime)]"):
        element.set("datetime", element.get("content") or element.text_content())
    # The link of a name or a keyword leads to a search, and its text is what is meant.
    for element in tree.xpath("//a[@itemprop and not(@itemscope)]"):
        if element.get("itemprop") in ("name", "keywords", "author", "creator", "publisher"):
            element.tag = "span"
    return list(map(_item, MicrodataExtractor().extract_items(tree, base)))


def _item(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_item, value))
    if not isinstance(value, dict):
        return value
    properties = value.get("properties") or {"name": value.get("value")}
    node = {name: _item(one) for name, one in properties.items() if not name.startswith("@")}
    return node | {"@type": value.get("type"), "@id": value.get("id")}


class _InOrder(rdflib.Graph):
    """Keeps the triples in the page's order, which is also the order of the authors."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.added: dict[Any, None] = {}

    def add(self, triple: Any) -> "_InOrder":
        self.added[triple] = None
        return self


def rdfa(html: bytes, base: str) -> list[Node]:
    root, graph = parse_xmldom_html(html, "utf-8").documentElement, _InOrder()
    options = Options(embedded_rdf=False, vocab_expansion=False, vocab_cache=False)
    options.host_language = HostLanguage.html5
    state = ExecutionContext(root, graph, base=base, options=options, rdfa_version="1.1")
    for transform in (*options.transformers, *builtInTransformers):
        transform(root, options, state)
    parse_one_node(root, graph, None, state, [])
    return _nested(graph.added)


def _nested(triples: Collection[Any]) -> list[Node]:
    """Turns triples into nested nodes. Each goes into the first earlier one that refers to it."""
    places = {one: at for at, one in enumerate(dict.fromkeys(subject for subject, *_ in triples))}
    nodes: dict[Any, Node] = {
        one: {"@id": f"_:b{at}" if isinstance(one, rdflib.BNode) else str(one)}
        for one, at in places.items()
    }
    top = dict(nodes)
    for subject, predicate, term in triples:
        key, value = str(predicate), cast(Any, _text(term))
        if predicate == rdflib.RDF.type:
            key = "@type"
        elif key.startswith("http://www.w3.org/") or (
            term not in nodes and type(term) is rdflib.BNode
        ):
            continue  # It is about the markup, or empty.
        elif term in nodes:
            is_within = term in top and places[subject] < places[term]
            value = top.pop(term) if is_within else {"@id": nodes[term]["@id"]}
        nodes[subject].setdefault(key, []).append(value)
    for node in nodes.values():  # A single text is unwrapped, so that its keywords are split.
        node |= {key: one[0] for key, one in node.items() if type(one) is list and len(one) == 1}
    return list(top.values())


def _text(value: str) -> str:
    """With white space collapsed, as a browser shows it."""
    return " ".join(value.split())
