"""Reads a dataset's description from an ARC RO-Crate."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import ROOT_ID, Node, RoCratePayload
from arcdock.crate.stamps import without_made_up_dates
from arcdock.crate.text import parse_exactly
from arcdock.dataset.description import describe, downloads, keywords_in
from arcdock.dataset.identifiers import is_url
from arcdock.dataset.model import Dataset
from arcdock.kernel.errors import TooLargeError

_ALLOWANCE, _ALLOWANCE_PER_BYTE = 1 << 20, 10
_FILE_TYPES = frozenset({"File", "MediaObject", "DataDownload"})


def described(utf8: bytes) -> Dataset:
    """Of a valid crate. Nothing in it follows from what does not count as the crate's content."""
    crate = RoCratePayload.model_construct(graph=parse_exactly(utf8)["@graph"], context=None)
    nodes = without_made_up_dates(crate)
    try:
        graph = Graph(nodes, _ALLOWANCE + _ALLOWANCE_PER_BYTE * len(msgspec.json.encode(nodes)))
        return _described(graph, crate.identifier)
    except TooLargeError:
        return Dataset(crate.identifier, crate.name, crate.description)


def _described(graph: Graph, identifier: str) -> Dataset:
    root = graph.by_id[ROOT_ID]
    dataset = describe(graph, root | {"creator": _creators(graph, root)}, identifier)
    files = dataset.distribution or downloads(graph, list(_files(graph, root)))
    return replace(
        dataset,
        keywords=dataset.keywords or _keywords_in_comments(graph, root),
        distribution=dataset.distribution or tuple(f for f in files if is_url(f.content_url or "")),
    )


def _creators(graph: Graph, root: Node) -> list[Node]:
    """ISA lists all its contacts as creators, also those that the crate gives another part."""
    others = {id(node) for node in graph.nodes(root, "contributor", "maintainer")}
    return [
        node
        for node in graph.nodes(root, "creator")
        if id(node) not in others or "author" in (graph.texts(node, "jobTitle") or ["author"])
    ]


def _keywords_in_comments(graph: Graph, root: Node) -> tuple[str, ...]:
    """ISA has no field for keywords, so ARCs carry them in comments."""
    return keywords_in(
        [
            text
            for comment in graph.nodes(root, "comment")
            if (graph.text(comment, "name") or "").lower() in ("keywords", "keyword")
            for text in graph.texts(comment, "text")
        ]
    )


def _files(graph: Graph, root: Node) -> Iterator[Node]:
    """Those of the root, and of its studies and assays."""
    waiting, met = [root], {id(root)}
    while waiting:
        for part in graph.values(waiting.pop(), "hasPart"):
            if isinstance(part, str) or id(part) in met:
                continue
            met.add(id(part))
            if _FILE_TYPES.isdisjoint(types_of(part)):
                waiting.append(part)
            elif "contentUrl" in part or "url" in part or "://" in id_of(part):
                yield part
