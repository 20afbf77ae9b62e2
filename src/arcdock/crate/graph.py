"""Reads JSON-LD nodes that use schema.org's short terms, in any form that a value may take."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import msgspec

from arcdock.crate.payload import Node
from arcdock.kernel.errors import TooLargeError

_REFERENCE_KEYS = frozenset({"@id", "@type"})
_VALUE_WEIGHT = 20
_canonical = msgspec.json.Encoder(order="sorted").encode


def values_of(value: Any) -> list[str | Node]:
    """Trimmed texts and nodes, without JSON-LD's wrappers and without what is empty."""
    if type(value) is str:
        return [text] if (text := value.strip()) else []
    if type(value) is list:
        return [single for item in value for single in values_of(item)]
    if type(value) is dict:
        for wrapper in ("@value", "@list", "@set"):
            if wrapper in value:
                return values_of(value[wrapper])
        return [value]
    return [str(value)] if type(value) in (int, Decimal) else []


def id_of(node: Node) -> str:
    key = node.get("@id")
    return key.strip() if type(key) is str else ""


def types_of(node: Node) -> list[str]:
    return [name for name in values_of(node.get("@type")) if isinstance(name, str)]


def is_reference(node: Node) -> bool:
    return node.keys() <= _REFERENCE_KEYS


class Graph:
    """References can multiply a small graph into a huge text. Reading more than `allowance`
    characters from it raises TooLargeError."""

    def __init__(self, nodes: Iterable[Node], allowance: float = math.inf) -> None:
        self._allowance = allowance
        self.by_id: dict[str, Node] = {}
        repeated: dict[str, list[Node]] = {}
        for node in nodes:
            if (key := id_of(node)) and self.by_id.setdefault(key, node) is not node:
                repeated.setdefault(key, [self.by_id[key]]).append(node)
        for key, nodes in repeated.items():
            # The fullest description wins each property, whatever the order they came in.
            nodes.sort(key=lambda node: (len(node), _canonical(node)))
            self.by_id[key] = {name: value for node in nodes for name, value in node.items()}

    def resolved(self, node: Node) -> Node:
        return self.by_id.get(id_of(node), node) if is_reference(node) else node

    def values(self, node: Node, *keys: str) -> list[str | Node]:
        return [
            value if isinstance(value, str) else self.resolved(value)
            for key in keys
            for value in self._read(node, key)
        ]

    def nodes(self, node: Node, *keys: str, text_as: str = "name") -> list[Node]:
        """Plain text counts as a node with that one property."""
        return [{text_as: v} if isinstance(v, str) else v for v in self.values(node, *keys)]

    def texts(self, node: Node, *keys: str) -> list[str]:
        """A node stands for its value, its name or its id."""
        found = (v if isinstance(v, str) else self._label_of(v) for v in self.values(node, *keys))
        return [text for text in found if text]

    def text(self, node: Node, *keys: str) -> str | None:
        """The first text of the first property that has one."""
        for key in keys:
            if key in node and (texts := self.texts(node, key)):
                return texts[0]
        return None

    def links(self, node: Node, *keys: str) -> list[str]:
        """As `texts`, but a node stands for its id."""
        found = (v if isinstance(v, str) else id_of(v) for k in keys for v in self._read(node, k))
        return [text for text in found if text and not text.startswith("_:")]

    def _label_of(self, node: Node) -> str:
        for key in ("value", "name", "text", "url", "@id"):
            for value in self._read(node, key):
                # A blank node's label is made up anew with each serialisation.
                if isinstance(value, str) and not value.startswith("_:"):
                    return value
        return ""

    def _read(self, node: Node, key: str) -> list[str | Node]:
        if key not in node:
            return []
        values = values_of(node[key])
        self._allowance -= sum(_VALUE_WEIGHT + len(value) for value in values)
        if self._allowance < 0:
            raise TooLargeError("Its references repeat too much.")
        return values
