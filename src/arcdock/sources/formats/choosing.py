"""Which of a page's nodes is its dataset."""

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import Node
from arcdock.sources.records import SourceError
from arcdock.sources.site import absolute, plain_url

_DESCRIBING = frozenset({"name", "headline", "description", "identifier", "distribution"})
_SUBJECTS = ("mainEntity", "about")
_LISTING = ("dataset", "itemListElement", "item")
_RELATED = ("hasPart", "citation", "isBasedOn", "sameAs", "exampleOfWork", "workExample")


def dataset_of(graph: Graph, top: list[Node], url: str, listed_as: str) -> Node | None:
    """Datasets that the page only lists or mentions do not count."""
    subjects = [node for one in top for node in graph.nodes(one, "mainEntity")]
    found = {_key(node): node for node in [*top, *subjects] if _is_dataset(node)}
    own = [
        node
        for node in found.values()
        if {_place(url), _place(listed_as)} & _places(graph, node, url)
    ]
    if len(own) == 1:
        return own[0]
    for keys in (_LISTING, _RELATED, ("isPartOf",)):
        if keys is _LISTING and len(found) < 2:
            continue  # A landing page may say that its catalog holds its dataset.
        owners = top if keys is _LISTING else list(found.values())
        others = {_key(node) for one in owners for node in graph.nodes(one, *keys) if node != one}
        found = {key: node for key, node in found.items() if key not in others}
    if len(found) < 2:
        return next(iter(found.values()), None)
    main = {_key(node) for one in top for node in graph.nodes(one, *_SUBJECTS)} & found.keys()
    names = {(graph.text(node, "name"), graph.text(node, "identifier")) for node in found.values()}
    if len(main) == 1:
        return found[main.pop()]
    if len({name for name, _ in names}) == 1 and len({id for _, id in names} - {None}) < 2:
        return max(found.values(), key=len)  # One dataset, described twice.
    raise SourceError(f"It describes {len(found)} datasets, and none has the page's URL as its own")


def _key(node: Node) -> str | int:
    return id_of(node) or id(node)


def _is_dataset(node: Node) -> bool:
    return "Dataset" in types_of(node) and not _DESCRIBING.isdisjoint(node)


def _place(url: str) -> str:
    return plain_url(url).partition("://")[2].rstrip("/")


def _places(graph: Graph, node: Node, base: str) -> set[str]:
    links = graph.links(node, "url", "@id", "mainEntityOfPage")
    return {_place(absolute(link, base)) for link in links if not link.startswith("#")}
