"""Writes a crate's entities as text for comments, and records which ones it has written."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from arcdock.convert.reading import Reader, in_order, is_iri
from arcdock.crate.graph import Graph, id_of, is_local, literal, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.readable import Speller, Value, as_text, embedded_json
from arcdock.dataset.wording import languages

# Links that the ARC's folders and tables already show, if the target has a place in the layout.
_STRUCTURE = frozenset(
    {"about", "distribution", "exampleOfWork", "hasPart", "instrument", "isPartOf", "mentions"}
)
# These tell which column a value would be in, which is no part of the value.
_OF_COLUMNS = frozenset({"additionalType", "columnIndex"})
_COLUMN = re.compile("(Characteristic|Factor|Parameter)Value|[0-9]{1,4}")
# An entity of these types that has a place is a whole workbook or row.
_OWN_SHEET = ("dataset", "labprocess")
_VALUE_COST = 10
_MENTION_LENGTH = 200


class CrateSpeller(Speller):
    """A speller that keeps the crate's texts and the order of its lists as they are.

    References can multiply a small crate into a huge text. After `allowance` characters, entities
    are only named, and the adjustments report the values that were left out.
    """

    silent = Speller.silent - {"dataset"}

    def __init__(self, reader: Reader, has_place: Callable[[Node], bool], allowance: int) -> None:
        super().__init__(reader.graph)
        self._reader = reader
        self._has_place = has_place
        self.allowance = allowance
        # By id(): the entities that were written out in full, so that nothing of them is lost.
        self.told: dict[int, Node] = {}

    def values(self, node: Node, key: str) -> list[Value]:
        self.told[id(node)] = node
        if type(held := node[key]) is str:
            self.allowance -= _VALUE_COST + len(held)
            return [text] if (text := held.strip()) else []
        return self.resolved(node, key, unwrapped(held))

    def only_text(self, node: Node, key: str, text: str) -> str:
        self.told[id(node)] = node
        self.allowance -= _VALUE_COST + len(text)
        if key in _OF_COLUMNS and "value" in node and _COLUMN.fullmatch(text):
            return ""
        return self.wording(text) if (text := text.strip()).startswith(("{", "[")) else text

    def resolved(self, node: Node, key: str, values: list[Any]) -> list[Value]:
        """Some of a property's values, as texts and entities. A broken reference is reported."""
        reader = self._reader
        found: list[Value] = []
        is_structure = key in _STRUCTURE
        for value in in_order(key, values):
            if type(value) is not dict:
                if text := literal(value).strip():
                    self.allowance -= len(text)
                    found.append(text)
            elif (target := reader.target(value)) is value and reader.is_lost(value):
                reader.report_lost(node, key, value)
            elif not (is_structure and self._has_place(target)):
                found.append(target)
        self.allowance -= _VALUE_COST * len(found)
        return found

    def content(self, key: str, values: list[Any]) -> list[Any]:
        """The values, less those that only repeat the ARC's layout."""
        if key not in _STRUCTURE:
            return values
        target = self._reader.target
        return [v for v in values if type(v) is not dict or not self._has_place(target(v))]

    def wording(self, text: str) -> str:
        return text if embedded_json(text) is None else as_text(Graph([]), text)

    def arranged(self, node: Node, key: str, texts: list[str]) -> list[str]:
        if key in _OF_COLUMNS and "value" in node:
            texts = [text for text in texts if not _COLUMN.fullmatch(text)]
        if type(held := node[key]) is str or not (tags := languages(held)):
            return list(filter(None, texts))
        return [f"{text} [{tags[text]}]" if text in tags else text for text in texts if text]

    def link(self, node: Node) -> tuple[str, str]:
        key = id_of(node)
        if is_local(key) or not key:
            return "id", ""
        if is_iri(key):
            return "id", key
        is_file = len(node) == 1 or not self._reader.types(node).isdisjoint(("file", "dataset"))
        return "path", unquote(key) if is_file else ""

    def is_only_mentioned(self, node: Node, depth: int) -> bool:
        if self.allowance < 0:
            if id(node) in self.told:
                self._reader.adjustments.add(
                    "References repeat too much in this crate, so some comments only name an "
                    "entity that they would spell out."
                )
            return True
        return self._has_place(node) and not self._reader.types(node).isdisjoint(_OWN_SHEET)

    def mention(self, node: Node) -> str:
        return (self.name(node) or self.link(node)[1])[:_MENTION_LENGTH]

    def name(self, node: Node) -> str:
        peek = self._reader.peek
        name = peek(node, "name", "headline")
        return name or f"{peek(node, 'givenName')} {peek(node, 'familyName')}".strip()
