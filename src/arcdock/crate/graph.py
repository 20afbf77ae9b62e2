"""The one reader of JSON-LD graphs: nodes by id and short term, in any form of their values."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

import msgspec

from arcdock.crate.nodes import UNORDERED, Node
from arcdock.crate.terms import Terms
from arcdock.kernel.errors import TooLargeError

_REFERENCE_KEYS = frozenset({"@id", "@type"})
_VALUE_WEIGHT = 20
_encode = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


def unwrapped(value: Any) -> list[Any]:
    """What a property holds, as it was written, without nulls and without JSON-LD's wrappers."""
    if type(value) is str:
        return [value]
    if type(value) is list:
        return [single for item in value for single in unwrapped(item)]
    if type(value) is dict:
        for wrapper in ("@value", "@list", "@set"):
            if wrapper in value:
                return unwrapped(value[wrapper])
    return [] if value is None else [value]


def values_of(value: Any) -> list[str | Node]:
    """Trimmed texts and nodes, without what is empty."""
    if type(value) is str:
        return [text] if (text := value.strip()) else []
    trimmed = (one if type(one) is dict else literal(one).strip() for one in unwrapped(value))
    return [one for one in trimmed if one != ""]


def literal(value: object) -> str:
    return str(value).lower() if type(value) is bool else str(value)


def id_of(node: Node) -> str:
    key = node.get("@id")
    return key.strip() if type(key) is str else ""


def is_local(link: str) -> bool:
    """Whether an id means nothing outside its document, and so may differ in each export."""
    return link.startswith(("_:", "#"))


def types_of(node: Node) -> list[str]:
    return [name for name in values_of(node.get("@type")) if isinstance(name, str)]


def is_reference(node: Node) -> bool:
    return node.keys() <= _REFERENCE_KEYS


def canonical(value: Any) -> bytes:
    """One text for all values with the same content."""
    return _encode(_with_sorted_parts(value))


def size_of(nodes: list[Node]) -> int:
    """The size of the nodes' compact JSON, which is measured in batches to save memory."""
    return 1 + sum(len(msgspec.json.encode(some)) - 1 for some in batched(nodes, 64))


def _with_sorted_parts(value: Any) -> Any:
    if type(value) is list:
        return [_with_sorted_parts(item) for item in value]
    if type(value) is not dict:
        return value
    copy = {key: _with_sorted_parts(item) for key, item in value.items()}
    for key in UNORDERED:
        if type(copy.get(key)) is list:
            copy[key].sort(key=_encode)
    return copy


def _identity(value: Any) -> Any:
    return id(value) if type(value) is dict else str(value)


class Graph:
    """Indexes the nodes and those inline in them, and records which values are read.

    A crate gives its `context`: terms are shortened, and all that is said of one id is joined.
    Without one, as on a page, the fullest description of an id wins each property.

    References can multiply a small graph into a huge text. Reading more than `allowance`
    characters from it raises TooLargeError.
    """

    def __init__(
        self, nodes: Iterable[Node], allowance: float = math.inf, context: Any = None
    ) -> None:
        self._allowance = allowance
        self._is_crate = context is not None
        self._terms = Terms(unwrapped(context))
        self.by_id: dict[str, Node] = {}
        # The further descriptions of ids that have several.
        self._repeated: defaultdict[str, list[Node]] = defaultdict(list)
        # Nodes without an id, by Python's id() of the given object. That object is kept too, so
        # that its id() is not reused.
        self._anonymous: dict[int, tuple[Node, Node]] = {}
        # By a node's identity: the keys of whole properties, and (key, value) for single values.
        self._read: defaultdict[int, set[Any]] = defaultdict(set)
        for node in nodes:
            self._index(node)
        for key, others in self._repeated.items():
            self.by_id[key] = self._merged([self.by_id[key], *others])

    @property
    def anonymous(self) -> list[Node]:
        return [node for _, node in self._anonymous.values()]

    def find(self, value: Node) -> Node | None:
        """The node that a reference or an inline object stands for, if the graph has it."""
        if known := self._anonymous.get(id(value)):
            return known[1]
        node = self._terms.respelled(value)
        return self.by_id.get(key) if (key := id_of(node)) else node

    def resolved(self, node: Node) -> Node:
        return ((self._is_crate or is_reference(node)) and self.find(node)) or node

    def types(self, node: Node, key: str = "@type") -> list[str]:
        """The node's types, by their short names."""
        declared = node.get(key)
        if type(declared) is str:
            return [self._terms.short(declared)]
        names = (id_of(item) if type(item) is dict else item for item in unwrapped(declared))
        return [self._terms.short(name) for name in names if type(name) is str]

    def values(self, node: Node, *keys: str) -> list[str | Node]:
        return [
            value if isinstance(value, str) else self.resolved(value)
            for key in keys
            for value in self._taken(node, key)
        ]

    def nodes(self, node: Node, *keys: str, text_as: str = "name") -> list[Node]:
        """The properties' values as nodes.

        A plain text becomes a node with the property `text_as`.
        """
        return [{text_as: v} if isinstance(v, str) else v for v in self.values(node, *keys)]

    def texts(self, node: Node, *keys: str) -> list[str]:
        """The properties' values as texts. A node stands for its value, its name or its id."""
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
        found = (v if isinstance(v, str) else id_of(v) for k in keys for v in self._taken(node, k))
        return [text for text in found if text and not text.startswith("_:")]

    def mark_read(self, node: Node, key: str, value: Any = None) -> None:
        """Records that one of a property's unwrapped values, or all of them, has been used."""
        self._read[id(node)].add(key if value is None else (key, _identity(value)))

    def unread(self, node: Node) -> Iterator[tuple[str, list[Any]]]:
        """By key, the values that are neither blank nor marked as read.

        Keys with "@" are skipped.
        """
        read = self._read[id(node)]
        for key in sorted(node.keys() - read - _REFERENCE_KEYS):
            rest = [
                value
                for value in unwrapped(node[key])
                if (key, _identity(value)) not in read and (type(value) is not str or value.strip())
            ]
            if rest and not key.startswith("@"):
                yield key, rest

    def _label_of(self, node: Node) -> str:
        for key in ("value", "name", "text", "url", "@id"):
            for value in self._taken(node, key):
                # A blank node's label is made up anew with each serialisation.
                if isinstance(value, str) and not value.startswith("_:"):
                    return value
        return ""

    def _taken(self, node: Node, key: str) -> list[str | Node]:
        if key not in node:
            return []
        values = values_of(node[key])
        self._allowance -= _VALUE_WEIGHT * len(values) + sum(map(len, values))
        if self._allowance < 0:
            raise TooLargeError("Its references repeat too much.")
        return values

    def _index(self, given: Node) -> None:
        node = self._terms.respelled(given) if self._is_crate else given
        if (key := id_of(node)) in self.by_id:
            self._repeated[key].append(node)
        elif key:
            self.by_id[key] = node
        else:
            self._anonymous[id(given)] = given, node
        if "@context" in node:
            node = node | {"@context": None}
        self._index_inline(node.values())

    def _index_inline(self, values: Iterable[Any]) -> None:
        for value in values:
            if type(value) is list:
                self._index_inline(value)
            elif type(value) is dict and (len(value) > 1 or "@id" not in value):
                self._index(value)

    def _merged(self, descriptions: list[Node]) -> Node:
        """Joins the descriptions of one id, the fullest first, so their order does not matter."""
        descriptions.sort(key=lambda one: (-len(one), canonical(one)))
        if not self._is_crate:
            return {key: value for one in reversed(descriptions) for key, value in one.items()}
        merged: defaultdict[str, list[Any]] = defaultdict(list)
        seen: defaultdict[str, set[bytes]] = defaultdict(set)
        for description in descriptions:
            for key, value in description.items():
                # Repeats within one list stay: they pair a process's inputs with its outputs.
                items = [(canonical(item), item) for item in unwrapped(value)]
                merged[key] += [item for text, item in items if text not in seen[key]]
                seen[key].update(text for text, _ in items)
        return {key: items[0] if len(items) == 1 else items for key, items in merged.items()}
