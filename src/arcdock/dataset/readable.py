"""Any value as text for a cell: `Name (Property: value; Property: value)`, and never JSON."""

import json
import re
from functools import lru_cache
from typing import Any, final

from arcdock.crate.graph import Graph, id_of, is_local, values_of
from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import is_url
from arcdock.dataset.text import links_in, plain
from arcdock.dataset.wording import caption, described, with_facts

type Value = str | Node
# The nodes that a text has spelled out, by identity.
type _Written = dict[int, Node | None]

_ADDRESS = (
    *("streetAddress", "postOfficeBoxNumber", "postalCode"),
    *("addressLocality", "addressRegion", "addressCountry"),
)
# Without a name, the first of these that a node has leads its text. Each has its separator.
_HEADINGS = (
    (("headline",), ""),
    (("givenName", "familyName"), " "),
    (_ADDRESS, ", "),
)
_ORDERED = frozenset({"author", "creator"})
_DEEPEST = 100
_NUMBER = re.compile(r"[-+]?[\d.]+")
_decode = json.JSONDecoder(parse_int=str, parse_float=str).decode


def as_text(graph: Graph, value: Value, within: Node | None = None) -> str:
    return Speller(graph).text(value, within)


@lru_cache(maxsize=256)
def label_of(key: str) -> str:
    """`dct:accessRights` gives `Access rights`."""
    return caption(key if " " in key else re.split("[/#:@]", key.rstrip("/#"))[-1] or key)


def in_order(key: str, texts: list[str]) -> list[str]:
    """Sorts texts, as some servers shuffle lists. Authors and numbers keep their order."""
    texts = [text for text in texts if text]
    return texts if key in _ORDERED or all(map(_NUMBER.fullmatch, texts)) else sorted(set(texts))


def embedded_json(text: str) -> Any:
    """What a text holds that is itself a JSON object or list, or None."""
    try:
        return _decode(text) if text.startswith(("{", '["', "[{", "[[", "[]")) else None
    except (ValueError, RecursionError):
        return None


class Speller:
    """Spells out a record's values: without markup, and with their lists sorted.

    The converter overrides the methods without an underscore, for the values of a crate.
    """

    # A catalog's list of datasets says nothing of the one that names the catalog.
    silent = frozenset({"@context", "@id", "@type", "@index", "dataset"})

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @final
    def text(self, value: Value, within: Node | None = None) -> str:
        """Each node is spelled out once, and `within`, the value's owner, not at all."""
        if isinstance(value, str):
            return self.wording(value)
        return self._node(value, {id(within): within}, 0)

    def values(self, node: Node, key: str) -> list[Value]:
        return self._graph.values(node, key)

    def only_text(self, node: Node, key: str, text: str) -> str:
        """The wording of a property that holds one plain text, as most do."""
        return "".join(map(self.wording, map(str, self.values(node, key))))

    def wording(self, text: str) -> str:
        if (embedded := embedded_json(text)) is not None:
            return ", ".join(map(self.text, values_of(embedded)))
        seen = "" if text.startswith("_:") else plain(text)
        return described(seen, [("URL", links)] if (links := links_in(text)) else [])

    def arranged(self, node: Node, key: str, texts: list[str]) -> list[str]:
        """The texts of one property, as they are listed."""
        return in_order(key, texts)

    def link(self, node: Node) -> tuple[str, str]:
        """What to call the node's id, and the id, if that means something to a reader."""
        return "id", "" if is_local(id_of(node)) else id_of(node)

    def is_only_mentioned(self, node: Node, depth: int) -> bool:
        """Whether to give only the node's name and id, as for a dataset with its own record."""
        return bool(depth and self.link(node)[1]) and "Dataset" in self._graph.types(node)

    def mention(self, node: Node) -> str:
        return _spelled_out({"name": plain(self._graph.text(node, "name") or "")}, *self.link(node))

    def _node(self, node: Node, written: _Written, depth: int) -> str:
        if id(node) in written or depth > _DEEPEST or self.is_only_mentioned(node, depth):
            return self.mention(node)
        written[id(node)] = node  # It is held, so that no other node gets its identity.
        said = {}
        for key in sorted(node.keys() - self.silent):
            if type(held := node[key]) is str:
                text = self.only_text(node, key, held)
            else:
                text = ", ".join(self.arranged(node, key, self._texts(node, key, written, depth)))
            if text:
                said[key] = text
        return _spelled_out(said, *self.link(node))

    def _texts(self, node: Node, key: str, written: _Written, depth: int) -> list[str]:
        return [
            self.wording(one) if isinstance(one, str) else self._node(one, written, depth + 1)
            for one in self.values(node, key)
        ]


def _spelled_out(said: dict[str, str], link_name: str, link: str) -> str:
    heading = _heading(said) or said.pop("url", "") or link
    facts = [f"{label_of(key)}: {text}" for key, text in said.items()]
    if link and link != heading and link not in said.values():
        facts.insert(0, f"{label_of(link_name)}: {link}")
    return with_facts(heading, facts)


def _heading(said: dict[str, str]) -> str:
    """The words that lead a node's text. It removes the properties that it uses from `said`."""
    heading = said.pop("name", "")
    for keys, separator in () if heading else _HEADINGS:
        if heading := separator.join([said.pop(key) for key in keys if key in said]):
            break
    if not heading and not is_url(said.get("propertyID", "")):
        heading = said.pop("propertyID", "")
    for key in ("givenName", "familyName"):
        if key in said and said[key] in heading:
            del said[key]
    if "value" not in said:
        return f"{heading} ({said.pop('unitText')})" if heading and "unitText" in said else heading
    value = f"{said.pop('value')} {said.pop('unitText', '')}".strip()
    return f"{heading}: {value}" if heading else value
