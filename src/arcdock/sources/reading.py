"""A record's way in the sandbox: format, description, crate."""

from arcdock.crate.graph import Graph
from arcdock.crate.payload import MAX_IDENTIFIER_LENGTH, Node
from arcdock.dataset.description import describe
from arcdock.dataset.identifiers import doi_in, is_url
from arcdock.dataset.to_crate import crate_of
from arcdock.sources.records import Crate, Document, Format, Linked, Signpost


def read(document: Document, format: Format, known_as: str | None) -> Crate | Signpost | None:
    """`known_as` is the identifier that the record had in the last pull."""
    found = next(iter(format(document)), None)
    if isinstance(found, dict):
        found = Linked(found, Graph([found]))
    if not isinstance(found, Linked):
        return found
    identifier, *others = _identifiers(found.graph, found.node, document.listed_as, known_as)
    return Crate(identifier, crate_of(describe(found.graph, found.node, identifier), others))


def _identifiers(graph: Graph, dataset: Node, url: str, known_as: str | None) -> list[str]:
    """All that the record gives, the one for the ARC first. Once chosen, that one stays."""
    stated = sorted(_stated(graph, dataset), key=lambda text: not doi_in(text))
    own = graph.links(dataset, "@id")
    links = [link for link in own + graph.links(dataset, "url") if is_url(link) or doi_in(link)]
    usable = [text for text in (*stated, *links, url) if len(text) <= MAX_IDENTIFIER_LENGTH]
    stays = known_as is not None and _folded(known_as) in map(_folded, usable)
    chosen = known_as if known_as and stays else usable[0]
    return [chosen, *sorted({text for text in stated if _folded(text) != _folded(chosen)})]


def _stated(graph: Graph, dataset: Node) -> list[str]:
    """The name of a PropertyValue says what kind of identifier it is, and is none itself."""
    nodes = graph.nodes(dataset, "identifier", text_as="value")
    found = (graph.text(node, "value") or graph.links(node, "url", "@id")[:1] for node in nodes)
    return [text if isinstance(text, str) else text[0] for text in found if text]


def _folded(identifier: str) -> str:
    doi = doi_in(identifier)
    return doi.lower() if doi else identifier.replace("https://", "http://", 1)
