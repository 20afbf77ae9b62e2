"""Which of a page's nodes is its dataset, and what that dataset is called."""

from urllib.parse import urljoin

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import MAX_IDENTIFIER_LENGTH, Node
from arcdock.dataset.description import doi_in, is_url
from arcdock.sources.pages import Page, PageError
from arcdock.sources.site import plain_url

_DESCRIBING = frozenset({"name", "headline", "description", "identifier", "distribution"})
_SUBJECTS = ("mainEntity", "about")
_LISTING = ("dataset", "itemListElement", "item")
_RELATED = ("hasPart", "citation", "isBasedOn", "sameAs", "exampleOfWork", "workExample")


def dataset_of(graph: Graph, top: list[Node], page: Page) -> Node | None:
    """Datasets that the page only lists or mentions do not count."""
    subjects = [node for one in top for node in graph.nodes(one, "mainEntity")]
    found = {_key(node): node for node in [*top, *subjects] if _is_dataset(node)}
    here = {_place(page.listed_as), _place(page.reply.url)}
    own = [node for node in found.values() if here & _places(graph, node, page.reply.url)]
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
    raise PageError(f"It describes {len(found)} datasets, and none has the page's URL as its own")


def _key(node: Node) -> str | int:
    return id_of(node) or id(node)


def _is_dataset(node: Node) -> bool:
    return "Dataset" in types_of(node) and not _DESCRIBING.isdisjoint(node)


def _place(url: str) -> str:
    return plain_url(url).partition("://")[2].rstrip("/")


def _places(graph: Graph, node: Node, base: str) -> set[str]:
    links = graph.links(node, "url", "@id", "mainEntityOfPage")
    return {_place(absolute(link, base)) for link in links if not link.startswith("#")}


def absolute(link: str, base: str) -> str:
    try:
        return link if is_url(link) or doi_in(link) else urljoin(base, link)
    except ValueError:
        return link


def identifiers_of(graph: Graph, dataset: Node, page: Page) -> list[str]:
    """All that the page gives, the one for the ARC first. Once chosen, that one stays."""
    stated = sorted(_stated(graph, dataset), key=lambda text: not doi_in(text))
    own = graph.links(dataset, "@id")
    links = [link for link in own + graph.links(dataset, "url") if is_url(link) or doi_in(link)]
    usable = [
        text for text in (*stated, *links, page.listed_as) if len(text) <= MAX_IDENTIFIER_LENGTH
    ]
    stays = page.known_as is not None and _folded(page.known_as) in map(_folded, usable)
    chosen = page.known_as if page.known_as and stays else usable[0]
    return [chosen, *sorted({text for text in stated if _folded(text) != _folded(chosen)})]


def _stated(graph: Graph, dataset: Node) -> list[str]:
    """The name of a PropertyValue says what kind of identifier it is, and is none itself."""
    nodes = graph.nodes(dataset, "identifier", text_as="value")
    found = (graph.text(node, "value") or graph.links(node, "url", "@id")[:1] for node in nodes)
    return [text if isinstance(text, str) else text[0] for text in found if text]


def _folded(identifier: str) -> str:
    doi = doi_in(identifier)
    return doi.lower() if doi else identifier.replace("https://", "http://", 1)
