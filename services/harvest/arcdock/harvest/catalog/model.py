"""The text of a catalog, and the record of its publication."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import ROOT_ID, Node, RoCratePayload
from arcdock.crate.stamps import without_made_up_dates
from arcdock.crate.text import parse_exactly
from arcdock.dataset.description import (
    Agent,
    Dataset,
    Person,
    describe,
    downloads,
    is_url,
    keywords_in,
)
from arcdock.kernel.errors import TooLargeError

# Raise it when the same ARCs would give other bytes. It is part of the ETag.
FORMAT = 1
MEDIA_TYPE = "application/ld+json"
SEPARATOR = b",\n"
# Only this makes the text valid JSON, so a catalog that breaks off cannot pass for a whole one.
ENDING = b"\n]}\n"

_ALLOWANCE, _ALLOWANCE_PER_BYTE = 1 << 20, 10
_FILE_TYPES = frozenset({"File", "MediaObject", "DataDownload"})


class CatalogState(Struct, frozen=True):
    # Never comes back once it has changed.
    version: str
    active: int
    linked: int
    # ARCs whose first sync is under way.
    awaited: int

    @property
    def etag(self) -> str:
        return f'"{FORMAT}-{self.version}"'

    def matches(self, if_none_match: str) -> bool:
        held = {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}
        return not held.isdisjoint((self.etag, "*"))


class ListedArc(Struct, frozen=True):
    crate: bytes
    repository: str = ""
    page: str = ""


def beginning(rdi: str) -> bytes:
    head = {"@context": "https://schema.org", "@type": "DataCatalog", "identifier": rdi}
    return msgspec.json.encode(head | {"name": f"The ARCs of {rdi}"})[:-1] + b',"dataset":[\n'


def entry(arc: ListedArc) -> bytes:
    """One line. Nothing in it follows from what does not count as the crate's content."""
    document = parse_exactly(arc.crate)
    crate = RoCratePayload.model_construct(graph=document["@graph"], context=None)
    nodes = without_made_up_dates(crate)
    try:
        graph = Graph(nodes, _ALLOWANCE + _ALLOWANCE_PER_BYTE * len(msgspec.json.encode(nodes)))
        dataset = _described(graph, crate.identifier)
    except TooLargeError:
        dataset = Dataset(crate.identifier, crate.name, crate.description)
    url, repository = map(_without_credentials, (dataset.url or arc.page, arc.repository))
    return msgspec.json.encode(replace(dataset, url=url, archived_at=repository))


def _described(graph: Graph, identifier: str) -> Dataset:
    root = graph.by_id[ROOT_ID]
    dataset = describe(graph, root | {"creator": _creators(graph, root)}, identifier)
    files = dataset.distribution or downloads(graph, list(_files(graph, root)))
    return replace(
        dataset,
        creator=_without_email(dataset.creator),
        contributor=_without_email(dataset.contributor),
        maintainer=_without_email(dataset.maintainer),
        publisher=_without_email(dataset.publisher),
        citation=tuple(replace(one, author=_without_email(one.author)) for one in dataset.citation),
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


def _without_credentials(url: str) -> str | None:
    if "@" in url:
        try:
            parts = urlsplit(url)
        except ValueError:
            return None
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url or None


def _without_email(agents: tuple[Agent, ...]) -> tuple[Agent, ...]:
    """A catalog is made to be passed on, while the repositories are private."""
    return tuple(
        replace(agent, email=None) if isinstance(agent, Person) else agent
        for agent in agents
        if not (isinstance(agent, Person) and agent.name == agent.email)
    )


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


class Publication(Struct, frozen=True):
    """What was last written for an RDI. It is stored as it stands here."""

    # Stands for the target, and for the harvests that had been completed.
    occasion: str
    at: datetime
    sha256: str
    # The target's own mark of the file that was written.
    stamp: str | None
    datasets: int
    linked: int


def merge(versions: Sequence[Publication]) -> tuple[Publication, Publication]:
    latest = max(versions, key=lambda publication: publication.at)
    return latest, latest
