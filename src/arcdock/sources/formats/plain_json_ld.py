"""Expands JSON-LD whose context says only "schema.org" and perhaps a language, as most do.

It gives the same result as pyld, many times faster. For any other document it raises NotPlainError,
and pyld takes over.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from arcdock.crate.nodes import Node

_TERM = re.compile(r"[A-Za-z][\w%.-]*", re.ASCII)
_ABSOLUTE = re.compile(r"https?://\S+")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[A-Za-z]{2,4})?")
_VALUE_KEYS = ({"@value", "@language"}, {"@value", "@index"})


class NotPlainError(Exception):
    pass


@dataclass(frozen=True)
class _Context:
    # The vocabulary and the prefixes.
    terms: Mapping[str, str]
    language: str | None = None

    def with_part(self, part: Node) -> Self:
        """A document's context may repeat the terms, and add nothing but a language."""
        if any(pair not in self.terms.items() for pair in part.items() if pair[0] != "@language"):
            raise NotPlainError
        if "@language" not in part:
            return self
        if type(language := part["@language"]) is not str or not _LANGUAGE.fullmatch(language):
            raise NotPlainError
        return replace(self, language=language.lower())

    def iri(self, name: str) -> str:
        """What a property or a type stands for."""
        if _TERM.fullmatch(name) and name not in self.terms:
            return self.terms["@vocab"] + name
        prefix, _, rest = name.partition(":")
        if prefix in self.terms and _TERM.fullmatch(prefix) and _TERM.fullmatch(rest):
            return self.terms[prefix] + rest
        if _ABSOLUTE.fullmatch(name):
            return name
        raise NotPlainError


def expanded(document: Any, terms: Mapping[str, str]) -> list[Node]:
    """`terms` is the context that is in force from the start. The document has been mended: each
    `@context` and `@type` is a list, and each `@id` a text."""
    if not _is_node(document):
        raise NotPlainError
    node = _node(document, _Context(terms))
    if node.keys() == {"@graph"}:
        return list(node["@graph"])
    return [node] if node.keys() - {"@id"} else []


def _node(given: Node, context: _Context) -> Node:
    for part in given.get("@context", ()):
        context = context.with_part(part)
    node: Node = {}
    for key in sorted(given.keys() - {"@context"}):
        value = given[key]
        if key == "@id":
            if value.startswith("@") or value.partition(":")[0] in context.terms:
                raise NotPlainError
            node[key] = value
        elif key == "@type":
            node[key] = list(map(context.iri, value))
        elif key == "@graph" and type(value) is list and all(map(_is_node, value)):
            members = (_node(one, context) for one in value)
            node[key] = [one for one in members if one.keys() - {"@id"}]
        elif (iri := context.iri(key)) and value is not None:
            node.setdefault(iri, []).extend(_values(value, context))
    return node


def _is_node(value: Any) -> bool:
    return type(value) is dict and "@value" not in value


def _values(value: Any, context: _Context) -> Iterator[Node]:
    if type(value) is list:
        for item in value:
            yield from _values(item, context)
    elif _is_node(value):
        yield _node(value, context)
    elif type(value) is str and context.language:
        yield {"@language": context.language, "@value": value}
    elif type(value) in (str, bool):
        yield {"@value": value}
    elif type(value) is dict and value.keys() in _VALUE_KEYS:
        yield {
            key: one.lower() if key == "@language" else one for key, one in sorted(value.items())
        }
    else:
        raise NotPlainError
