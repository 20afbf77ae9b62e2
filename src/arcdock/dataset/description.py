"""Reads a dataset's description from its schema.org node."""

import re

from arcdock.crate.graph import Graph
from arcdock.crate.payload import Node
from arcdock.dataset.identifiers import doi_in as doi_in
from arcdock.dataset.identifiers import first_url
from arcdock.dataset.identifiers import is_url as is_url
from arcdock.dataset.model import CreativeWork, DataDownload, Dataset, Thing
from arcdock.dataset.people import agents, identifiers

_KEYWORD_SEPARATOR = re.compile("[,;]")
_LICENCE_NAME_LENGTH = 200


def describe(graph: Graph, node: Node, identifier: str) -> Dataset:
    return Dataset(
        identifier,
        name=graph.text(node, "name", "headline", "alternateName"),
        description="\n\n".join(graph.texts(node, "description")) or graph.text(node, "abstract"),
        url=first_url(graph.links(node, "url")),
        version=graph.text(node, "version"),
        creator=agents(graph, node, "creator", "author"),
        contributor=agents(graph, node, "contributor", "editor"),
        maintainer=agents(graph, node, "maintainer", "contactPoint"),
        publisher=agents(graph, node, "publisher", person=False),
        date_created=graph.text(node, "dateCreated"),
        date_published=graph.text(node, "datePublished"),
        date_modified=graph.text(node, "dateModified"),
        license=_sorted([_licence(graph, one) for one in graph.nodes(node, "license")]),
        keywords=keywords_in(graph.texts(node, "keywords")),
        citation=_sorted([_cited(graph, one) for one in graph.nodes(node, "citation")]),
        distribution=downloads(graph, graph.nodes(node, "distribution", text_as="contentUrl")),
        same_as=tuple(sorted(set(filter(is_url, graph.links(node, "sameAs"))))),
    )


def keywords_in(texts: list[str]) -> tuple[str, ...]:
    """schema.org allows a list, or one text with separators."""
    words = _KEYWORD_SEPARATOR.split(texts[0]) if len(texts) == 1 else texts
    return tuple(sorted({word.strip() for word in words} - {""}))


def downloads(graph: Graph, nodes: list[Node]) -> tuple[DataDownload, ...]:
    return _sorted(
        [
            DataDownload(
                first_url(graph.links(node, "contentUrl", "url", "@id"))
                or graph.text(node, "contentUrl"),
                graph.text(node, "name"),
                graph.text(node, "description"),
                min(graph.texts(node, "encodingFormat", "fileFormat"), default=None),
                graph.text(node, "contentSize"),
            )
            for node in nodes
        ]
    )


def _sorted[T: Thing](things: list[T]) -> tuple[T, ...]:
    return tuple(sorted({thing for thing in things if thing != type(thing)()}, key=repr))


def _licence(graph: Graph, node: Node) -> CreativeWork:
    name = graph.text(node, "name")
    url = first_url([*graph.links(node, "url", "@id"), name or ""])
    if not (name or url):  # An ARC's licence may be its whole text, which starts with its name.
        text = graph.text(node, "text", "identifier") or ""
        name = text.partition("\n")[0].strip()[:_LICENCE_NAME_LENGTH]
    return CreativeWork(name if name and name != url else None, url=url)


def _cited(graph: Graph, node: Node) -> CreativeWork:
    name = graph.text(node, "headline", "name", "text", "description")
    names = [*identifiers(graph, node), name or ""]
    doi = next(filter(None, map(doi_in, names)), None)
    url = first_url([*graph.links(node, "url", "@id", "sameAs"), *names])
    return CreativeWork(
        None if name and (name == url or doi_in(name)) else name,
        doi and f"https://doi.org/{doi}",
        url,
        agents(graph, node, "author", "creator"),
    )
