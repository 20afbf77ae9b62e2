"""People and organisations."""

import re
from collections.abc import Iterator

from arcdock.crate.graph import Graph, id_of, types_of
from arcdock.crate.payload import Node
from arcdock.dataset.identifiers import first_url, orcid_in
from arcdock.dataset.model import Agent, Organization, Person

_ORGANISATION = re.compile("Organi[sz]ation|Corporation|Consortium|University|Project")


def agents(graph: Graph, node: Node, *keys: str, person: bool = True) -> tuple[Agent, ...]:
    """Many sites list the same people under two keys, with more detail under one of them."""
    found: list[Agent] = []
    for key in keys:
        earlier = {agent.name for agent in found}
        for one in _without_roles(graph, node, key):
            agent = _agent(graph, one, person)
            if agent and agent.name not in earlier:
                found.append(agent)
    return tuple(found)


def _without_roles(graph: Graph, node: Node, key: str) -> Iterator[Node]:
    for one in graph.nodes(node, key):
        yield from graph.nodes(one, key) if "Role" in types_of(one) else (one,)


def _agent(graph: Graph, node: Node, person_if_untyped: bool) -> Agent | None:
    given, family = graph.text(node, "givenName"), graph.text(node, "familyName")
    orcid = next(filter(None, map(orcid_in, identifiers(graph, node))), None)
    email = (graph.text(node, "email") or "").removeprefix("mailto:") or None
    name = graph.text(node, "name", "legalName") or " ".join(filter(None, (given, family)))
    name = name or first_url([id_of(node)]) or ""
    types = types_of(node)
    if any(map(_ORGANISATION.search, types)) or not (person_if_untyped or "Person" in types):
        return Organization(name) if name else None
    if not (name := name or email or ""):
        return None
    if "Person" in types and not (given or family) and name.count(",") == 1:
        family, given = (part.strip() or None for part in name.split(","))
    employers = tuple(map(Organization, graph.texts(node, "affiliation")))
    return Person(name, given, family, orcid, employers, email)


def identifiers(graph: Graph, node: Node) -> list[str]:
    return [id_of(node), *graph.texts(node, "identifier"), *graph.links(node, "sameAs", "url")]
