"""Which of a page's nodes are its datasets."""

from collections import defaultdict
from collections.abc import Iterator

from arcdock.crate.graph import Graph, id_of, is_reference, types_of
from arcdock.crate.nodes import Node
from arcdock.sources.records import Document
from arcdock.sources.site import absolute, plain_url

_DESCRIBING = frozenset(
    {"name", "headline", "description", "identifier", "distribution", "variableMeasured"}
)
_FULL_ENTRY = frozenset({"description", "distribution", "creator", "author", "license"})
_SUBJECTS = ("mainEntity", "about")
_PAGES = frozenset({"WebPage", "ItemPage"})
_LISTING = ("dataset", "itemListElement", "item")
_RELATED = ("hasPart", "citation", "isBasedOn", "sameAs", "exampleOfWork", "workExample")


def joined(graph: Graph, top: list[Node]) -> list[Node]:
    """Merges the nodes that have one id, unless datasets with different names share that id."""
    names = defaultdict(set)
    for node in filter(_is_dataset, top):
        names[id_of(node)].update(graph.texts(node, "name")[:1])
    return [n if len(names[id_of(n)]) > 1 else graph.by_id.get(id_of(n), n) for n in top]


def own_datasets(graph: Graph, top: list[Node], page: Document) -> list[Node]:
    """The datasets that a listed page is about, or else those that its catalog describes."""
    return _subjects(graph, top, page) or _held_in_catalog(graph, top, page)


def _held_in_catalog(graph: Graph, top: list[Node], page: Document) -> list[Node]:
    """The datasets that a page's DataCatalog describes.

    An entry with little more than a name and a link is left out: it only points to another page.
    """
    nodes = [*top, *(node for one in top for node in graph.nodes(one, "mainEntity"))]
    catalogs = (node for node in nodes if "DataCatalog" in types_of(node))
    here = {_place(page.url), _place(page.listed_as)}
    entries = [node for one in catalogs for node in graph.nodes(one, "dataset")]
    held = [
        node
        for node in listed_datasets(graph, entries)
        if _FULL_ENTRY & node.keys() or _places(graph, node, page.url) <= here
    ]
    # A single entry would pass for this page's dataset, but is more likely a home page's teaser.
    return held if len(held) > 1 else []


def _subjects(graph: Graph, top: list[Node], page: Document) -> list[Node]:
    """The datasets that the page is about. Those that it only lists or mentions do not count."""
    subjects = [node for one in top for node in graph.nodes(one, "mainEntity")]
    if not any(map(_is_dataset, top + subjects)):
        pages = (one for one in top if not _PAGES.isdisjoint(types_of(one)))
        subjects = [node for one in pages for node in graph.nodes(one, "about")]
    found = {id(node): node for node in joined(graph, top + subjects) if _is_dataset(node)}
    here = {_place(page.url), _place(page.listed_as)}
    own = [node for node in found.values() if here & _places(graph, node, page.url)]
    if len(own) == 1:
        return own
    for keys in (_LISTING, _RELATED, ("isPartOf",)):
        if keys is _LISTING and len(found) < 2:
            continue  # A landing page may say that its catalog holds its dataset.
        owners = top if keys is _LISTING else list(found.values())
        others = {
            _key(node)
            for one in owners
            for node in graph.nodes(one, *keys)
            if _key(node) != _key(one)
        }
        found = {key: node for key, node in found.items() if _key(node) not in others}
    subject_keys = {_key(node) for one in top for node in graph.nodes(one, *_SUBJECTS)}
    main = [node for node in found.values() if _key(node) in subject_keys]
    if len(main) == 1:
        return main
    names, identifiers, urls = (
        {graph.text(node, key) for node in found.values()} for key in ("name", "identifier", "url")
    )
    is_named = names != {None} or None not in identifiers
    if len(names) == 1 and is_named and all(len(one - {None}) < 2 for one in (identifiers, urls)):
        return [_as_one(list(found.values()))]
    return list(found.values())


def _as_one(descriptions: list[Node]) -> Node:
    """Merges descriptions of one dataset. The fullest wins; other values go under "Other …"."""
    merged: Node = {}
    for node in sorted(descriptions, key=len, reverse=True):
        for key, value in node.items():
            if merged.setdefault(key, value) != value and key != "@type":
                merged.setdefault(f"Other {key.lstrip('@')}", []).append(value)
    return merged


def listed_datasets(graph: Graph, top: list[Node]) -> list[Node]:
    """The datasets in a catalog or any other list. Not those that a dataset mentions."""
    met: set[int] = set()

    def walk(nodes: list[Node]) -> Iterator[Node]:
        for node in nodes:
            if id(node) not in met:
                met.add(id(node))
                if _is_dataset(node):
                    yield node
                elif not is_reference(node):
                    values = graph.values(node, *node)
                    yield from walk([value for value in values if isinstance(value, dict)])

    return list({id(node): node for node in joined(graph, list(walk(top)))}.values())


def _key(node: Node) -> str | int:
    return id_of(node) or id(node)


def _is_dataset(node: Node) -> bool:
    return "Dataset" in types_of(node) and not _DESCRIBING.isdisjoint(node)


def _place(url: str) -> str:
    return plain_url(url).partition("://")[2].rstrip("/")


def _places(graph: Graph, node: Node, base: str) -> set[str]:
    links = graph.links(node, "url", "@id", "mainEntityOfPage")
    return {_place(absolute(link, base)) for link in links if not link.startswith("#")}
