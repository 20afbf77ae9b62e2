"""What arcdock keeps of a dataset's description, from a web page or from a crate.

Each struct is written as the schema.org type of its name.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct, field

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import Node

_DOI = re.compile(r"(?:doi:\s*|https?://(?:dx\.|www\.)?doi\.org/)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_ORCID = re.compile(r"(?:https?://(?:www\.)?orcid\.org/|orcid:)?((?:\d{4}-){3}\d{3}[\dX])/?")
_URL = re.compile(r"(?:https?|ftps?|sftp|s3)://\S", re.IGNORECASE)
_KEYWORD_SEPARATOR = re.compile("[,;]")
_ORGANISATION = re.compile("Organi[sz]ation|Corporation|Consortium|University|Project")
_LICENCE_NAME_LENGTH = 200


class _Thing(Struct, frozen=True, omit_defaults=True, rename="camel", tag=True, tag_field="@type"):
    pass


class Organization(_Thing, frozen=True):
    name: str


class Person(_Thing, frozen=True):
    name: str
    given_name: str | None = None
    family_name: str | None = None
    orcid: str | None = field(name="@id", default=None)
    affiliation: tuple[Organization, ...] = ()
    email: str | None = None


type Agent = Person | Organization


class CreativeWork(_Thing, frozen=True):
    """A licence, or something that is cited."""

    name: str | None = None
    identifier: str | None = None
    url: str | None = None
    author: tuple[Agent, ...] = ()


class DataDownload(_Thing, frozen=True):
    content_url: str | None = None
    name: str | None = None
    description: str | None = None
    encoding_format: str | None = None
    content_size: str | None = None


class Dataset(_Thing, frozen=True):
    identifier: str
    name: str | None = None
    description: str | None = None
    url: str | None = None
    version: str | None = None
    creator: tuple[Agent, ...] = ()
    contributor: tuple[Agent, ...] = ()
    maintainer: tuple[Agent, ...] = ()
    publisher: tuple[Agent, ...] = ()
    date_created: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    # The order of these says nothing, and some servers shuffle it, so they are sorted.
    license: tuple[CreativeWork, ...] = ()
    keywords: tuple[str, ...] = ()
    citation: tuple[CreativeWork, ...] = ()
    distribution: tuple[DataDownload, ...] = ()
    same_as: tuple[str, ...] = ()
    # The ARC's repository. Only a catalog knows it.
    archived_at: str | None = None


def doi_in(text: str) -> str | None:
    found = _DOI.fullmatch(text)
    return found and unquote(found[1])


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def describe(graph: Graph, node: Node, identifier: str) -> Dataset:
    return Dataset(
        identifier,
        name=graph.text(node, "name", "headline", "alternateName"),
        description="\n\n".join(graph.texts(node, "description")) or graph.text(node, "abstract"),
        url=_first_url(graph.links(node, "url")),
        version=graph.text(node, "version"),
        creator=_agents(graph, node, "creator", "author"),
        contributor=_agents(graph, node, "contributor", "editor"),
        maintainer=_agents(graph, node, "maintainer", "contactPoint"),
        publisher=_agents(graph, node, "publisher", person=False),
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
                _first_url(graph.links(node, "contentUrl", "url", "@id"))
                or graph.text(node, "contentUrl"),
                graph.text(node, "name"),
                graph.text(node, "description"),
                min(graph.texts(node, "encodingFormat", "fileFormat"), default=None),
                graph.text(node, "contentSize"),
            )
            for node in nodes
        ]
    )


def _sorted[T: _Thing](things: list[T]) -> tuple[T, ...]:
    return tuple(sorted({thing for thing in things if thing != type(thing)()}, key=repr))


def _first_url(links: list[str]) -> str | None:
    return next(filter(is_url, links), None)


def _agents(graph: Graph, node: Node, *keys: str, person: bool = True) -> tuple[Agent, ...]:
    """Many sites list the same people under two keys, with more detail under one of them."""
    agents: list[Agent] = []
    for key in keys:
        earlier = {agent.name for agent in agents}
        for one in _without_roles(graph, node, key):
            agent = _agent(graph, one, person)
            if agent and agent.name not in earlier:
                agents.append(agent)
    return tuple(agents)


def _without_roles(graph: Graph, node: Node, key: str) -> Iterator[Node]:
    for one in graph.nodes(node, key):
        yield from graph.nodes(one, key) if "Role" in types_of(one) else (one,)


def _agent(graph: Graph, node: Node, person_if_untyped: bool) -> Agent | None:
    given, family = graph.text(node, "givenName"), graph.text(node, "familyName")
    found = map(_ORCID.fullmatch, _identifiers(graph, node))
    orcid = next((f"https://orcid.org/{match[1]}" for match in found if match), None)
    email = (graph.text(node, "email") or "").removeprefix("mailto:") or None
    name = graph.text(node, "name", "legalName") or " ".join(filter(None, (given, family)))
    name = name or _first_url([id_of(node)]) or ""
    types = types_of(node)
    if any(map(_ORGANISATION.search, types)) or not (person_if_untyped or "Person" in types):
        return Organization(name) if name else None
    if not (name := name or email or ""):
        return None
    if "Person" in types and not (given or family) and name.count(",") == 1:
        family, given = (part.strip() or None for part in name.split(","))
    employers = tuple(map(Organization, graph.texts(node, "affiliation")))
    return Person(name, given, family, orcid, employers, email)


def _identifiers(graph: Graph, node: Node) -> list[str]:
    return [id_of(node), *graph.texts(node, "identifier"), *graph.links(node, "sameAs", "url")]


def _licence(graph: Graph, node: Node) -> CreativeWork:
    name = graph.text(node, "name")
    url = _first_url([*graph.links(node, "url", "@id"), name or ""])
    if not (name or url):  # An ARC's licence may be its whole text, which starts with its name.
        text = graph.text(node, "text", "identifier") or ""
        name = text.partition("\n")[0].strip()[:_LICENCE_NAME_LENGTH]
    return CreativeWork(name if name and name != url else None, url=url)


def _cited(graph: Graph, node: Node) -> CreativeWork:
    name = graph.text(node, "headline", "name", "text", "description")
    names = [*_identifiers(graph, node), name or ""]
    doi = next(filter(None, map(doi_in, names)), None)
    url = _first_url([*graph.links(node, "url", "@id", "sameAs"), *names])
    return CreativeWork(
        None if name and (name == url or doi_in(name)) else name,
        doi and f"https://doi.org/{doi}",
        url,
        _agents(graph, node, "author", "creator"),
    )
