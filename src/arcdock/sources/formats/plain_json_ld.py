"""Expands JSON-LD whose context only says "schema.org", as most records' does.

A full processor takes many times as long, and gives the same. Any other document is left to it.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from arcdock.crate.nodes import Node

_TERM = re.compile(r"[A-Za-z][\w%.-]*", re.ASCII)
_ABSOLUTE = re.compile(r"https?://\S+")
_VALUE_KEYS = ({"@value", "@language"}, {"@value", "@index"})


class NotPlainError(Exception):
    pass


def expanded(document: Any, context: Mapping[str, str]) -> list[Node]:
    """`context` has a vocabulary and prefixes. The document may repeat it, and add nothing."""
    if type(document) is not dict or "@value" in document:
        raise NotPlainError
    node = _node(document, context)
    if node.keys() == {"@graph"}:
        return list(node["@graph"])
    return [node] if node.keys() - {"@id"} else []


def _node(given: Node, context: Mapping[str, str]) -> Node:
    node: Node = {}
    for key in sorted(given):
        value = given[key]
        if key == "@context":
            if not all(part.items() <= context.items() for part in value):
                raise NotPlainError
        elif key == "@id":
            node[key] = _id(value, context)
        elif key == "@type":
            node[key] = [_iri(name, context) for name in value]
        elif key == "@graph" and type(value) is list and all(map(_is_node, value)):
            members = (_node(one, context) for one in value)
            node[key] = [one for one in members if one.keys() - {"@id"}]
        elif value is not None:
            node.setdefault(_iri(key, context), []).extend(_values(value, context))
        else:
            _iri(key, context)  # A keyword is left to the processor, even with no value.
    return node


def _is_node(value: Any) -> bool:
    return type(value) is dict and "@value" not in value


def _values(value: Any, context: Mapping[str, str]) -> Iterator[Node]:
    if type(value) is list:
        for item in value:
            yield from _values(item, context)
    elif _is_node(value):
        yield _node(value, context)
    elif type(value) in (str, bool):
        yield {"@value": value}
    elif type(value) is dict and value.keys() in _VALUE_KEYS:
        yield {
            key: one.lower() if key == "@language" else one for key, one in sorted(value.items())
        }
    else:
        raise NotPlainError


def _iri(name: str, context: Mapping[str, str]) -> str:
    """What a property or a type stands for."""
    if _TERM.fullmatch(name) and name not in context:
        return context["@vocab"] + name
    prefix, _, rest = name.partition(":")
    if prefix in context and _TERM.fullmatch(prefix) and _TERM.fullmatch(rest):
        return context[prefix] + rest
    if _ABSOLUTE.fullmatch(name):
        return name
    raise NotPlainError


def _id(id: str, context: Mapping[str, str]) -> str:
    if id.startswith("@") or id.partition(":")[0] in context:
        raise NotPlainError
    return id
