"""The short names that RO-Crate and schema.org have for properties and types."""

import re
from collections.abc import Iterable
from typing import Any

from arcdock.crate.nodes import Node

_VOCABULARY = re.compile(
    r"(?:https?://(?:schema\.org/|w3id\.org/ro/terms/arc#"
    r"|bioschemas\.org/(?:properties/|terms/|ComputationalWorkflow#)?)|schema:)(\w+)"
)


def term_of(iri: str) -> str:
    found = _VOCABULARY.fullmatch(iri)
    term = found[1] if found else iri
    return "File" if term == "MediaObject" else term


class Terms:
    """Applies the prefixes and aliases of inline contexts. No context is fetched."""

    def __init__(self, contexts: Iterable[Any]) -> None:
        self._definitions = {
            term: iri
            for context in contexts
            if type(context) is dict
            for term, meaning in context.items()
            if type(iri := meaning.get("@id") if type(meaning) is dict else meaning) is str
        }
        self._short: dict[str, str] = {}
        self._unchanged: set[str] = set()

    def short(self, name: str) -> str:
        if (term := self._short.get(name)) is None:
            iri = self._definitions.get(name, name)
            prefix, colon, rest = iri.partition(":")
            if colon and prefix in self._definitions and not rest.startswith("//"):
                iri = self._definitions[prefix] + rest
            known = iri in ("@id", "@type") or _VOCABULARY.fullmatch(iri)
            term = self._short[name] = term_of(iri if known else name)
            if term == name:
                self._unchanged.add(name)
        return term

    def respelled(self, node: Node) -> Node:
        """The node with short terms as its keys."""
        if self._unchanged.issuperset(node):
            return node
        spelled: Node = {}
        for key in sorted(node):
            term = self.short(key)
            spelled[term] = [spelled[term], node[key]] if term in spelled else node[key]
        return spelled
