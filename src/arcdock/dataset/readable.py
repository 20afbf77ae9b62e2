"""Any value as text for a cell: `Name (Property: value; Property: value)`, and never JSON."""

import json
import re
from typing import Any

from arcdock.crate.graph import Graph, id_of, is_local, values_of
from arcdock.crate.nodes import Node
from arcdock.dataset.identifiers import is_url
from arcdock.dataset.text import links_in, plain
from arcdock.dataset.wording import caption, described

_ADDRESS = (
    *("streetAddress", "postOfficeBoxNumber", "postalCode"),
    *("addressLocality", "addressRegion", "addressCountry"),
)
# The first of these that a node has leads its text, with the separator of its parts.
_HEADINGS = (
    (("name",), ""),
    (("headline",), ""),
    (("givenName", "familyName"), " "),
    (_ADDRESS, ", "),
)
# A catalog's list of datasets says nothing of the one that names the catalog.
_SILENT = frozenset({"@context", "@type", "@index", "dataset"})
_ORDERED = frozenset({"author", "creator"})
_DEEPEST = 100
_NUMBER = re.compile(r"[-+]?[\d.]+")
_decode = json.JSONDecoder(parse_int=str, parse_float=str).decode


def as_text(graph: Graph, value: str | Node, within: Node | None = None) -> str:
    """Each node is spelled out once, and `within`, the value's owner, not at all."""
    return _Writer(graph, within).text(value, 0)


def label_of(key: str) -> str:
    """`dct:accessRights` gives `Access rights`."""
    return caption(key if " " in key else re.split("[/#:@]", key.rstrip("/#"))[-1] or key)


def in_order(key: str, texts: list[str]) -> list[str]:
    """Sorted, because some servers shuffle lists, unless their order is what they say."""
    texts = [text for text in texts if text]
    return texts if key in _ORDERED or all(map(_NUMBER.fullmatch, texts)) else sorted(set(texts))


def embedded_json(text: str) -> Any:
    """What a text holds that is itself a JSON object or list, or None."""
    try:
        return _decode(text) if text.startswith(("{", '["', "[{", "[[", "[]")) else None
    except (ValueError, RecursionError):
        return None


class _Writer:
    def __init__(self, graph: Graph, within: Node | None) -> None:
        self._graph = graph
        # They are held, so that no other node gets their identity.
        self._written = {id(within): within}

    def text(self, value: str | Node, depth: int) -> str:
        if isinstance(value, dict):
            return self._node(value, depth)
        if (embedded := embedded_json(value)) is not None:
            return ", ".join(self.text(one, depth + 1) for one in values_of(embedded))
        text = "" if value.startswith("_:") else plain(value)
        return described(text, [("URL", links)] if (links := links_in(value)) else [])

    def _node(self, node: Node, depth: int) -> str:
        link = "" if is_local(id_of(node)) else id_of(node)
        is_other_dataset = depth and link and "Dataset" in self._graph.types(node)
        if id(node) in self._written or is_other_dataset or depth > _DEEPEST:
            return _spelled_out({"name": plain(self._graph.text(node, "name") or "")}, link)
        self._written[id(node)] = node
        said = {}
        for key in sorted(node.keys() - _SILENT - {"@id"}):
            texts = [self.text(one, depth + 1) for one in self._graph.values(node, key)]
            if text := ", ".join(in_order(key, texts)):
                said[key] = text
        return _spelled_out(said, link)


def _spelled_out(said: dict[str, str], link: str) -> str:
    heading = _heading(said) or said.pop("url", "") or link
    if link and link != heading and link not in said.values():
        said = {"id": link} | said
    return described(heading, [(label_of(key), [text]) for key, text in said.items()])


def _heading(said: dict[str, str]) -> str:
    """Takes its parts out of `said`."""
    heading = ""
    for keys, separator in _HEADINGS:
        if heading := separator.join(said.pop(key) for key in keys if key in said):
            break
    if not heading and not is_url(said.get("propertyID", "")):
        heading = said.pop("propertyID", "")
    for key in ("givenName", "familyName"):
        if said.get(key, "\x00") in heading:
            del said[key]
    if "value" not in said:
        return f"{heading} ({said.pop('unitText')})" if heading and "unitText" in said else heading
    value = f"{said.pop('value')} {said.pop('unitText', '')}".strip()
    return f"{heading}: {value}" if heading else value
