"""Reads JSON-LD as web pages really have it, into nodes with schema.org's short terms."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pyld import jsonld

from arcdock.crate.payload import Node
from arcdock.sources.records import SourceError
from arcdock.sources.site import absolute

# No context is fetched. For what is read here, schema.org's and RO-Crate's come down to this.
_CONTEXT = {"@vocab": "http://schema.org/", "schema": "http://schema.org/"}
_TERM = re.compile(r"https?://(?:www\.)?schema\.org[/#]?(\w+)")
# What a context says of these is passed over: `_mended` applies the aliases, and all is 1.1.
_SETTLED = ("id", "type", "@version")
_LINKS = frozenset({"url", "contentUrl"})
# A string, which stays; or a comment, a wrapper for old browsers, or a comma too many.
_CLUTTER = re.compile(
    r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[|\]\]>|;|,(?=\s*+[}\]])',
    re.DOTALL,
)
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\(\')?')
_SURROGATE = re.compile("[\ud800-\udfff]")
# Numbers keep their spelling: version 1.10 is not 1.1.
_decode = json.JSONDecoder(
    strict=False, parse_int=str, parse_float=str, parse_constant=lambda _: None
).decode


def parse(text: str) -> Any:
    try:
        return _decode(text)
    except ValueError as error:
        fault = error
    tidied = _CLUTTER.sub(lambda found: found[1] or "", text)
    try:
        return _decode(_BAD_ESCAPE.sub(lambda found: found[1] or found[2] or "\\\\", tidied))
    except ValueError:
        raise SourceError(f"Its JSON-LD is malformed: {fault}") from None


def nodes_in(document: Any, base: str, block: int) -> list[Node]:
    """Those at the top. `block` keeps the blank nodes of a page's several scripts apart."""
    if not isinstance(document, dict | list):
        return []
    options = {"base": None, "expandContext": _CONTEXT, "documentLoader": _load_nothing}
    try:
        expanded = jsonld.expand(_mended(document), options)
    except jsonld.JsonLdError as error:
        raise SourceError(f"Its JSON-LD is not valid: {error.args[0]}") from None
    return [_shortened(node, base, block) for node in _out_of_graphs(expanded)]


def _load_nothing(url: str, options: object = None) -> Node:
    return {"contextUrl": None, "documentUrl": url, "document": {"@context": {}}}


def _mended(value: Any) -> Any:
    """Takes out what a strict processor would refuse the whole document for."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_mended(item) for item in sorted(value, key=_language_rank) if item is not None]
    if not isinstance(value, dict):
        return value
    if "@value" in value:
        return _mended(value["@value"])
    node = {k: _context(v) if k == "@context" else _mended(v) for k, v in value.items()}
    for alias in ("id", "type"):
        given = node.pop(alias, None)
        chosen = node.pop(f"@{alias}", None) or given
        names = chosen if isinstance(chosen, list) else [chosen]
        if names := [name for name in names if name and isinstance(name, str)]:
            node[f"@{alias}"] = names[0] if alias == "id" else names
    return node


def _language_rank(value: Any) -> tuple[bool, str]:
    """Of a text in several languages the first counts, and some servers shuffle them."""
    is_text = isinstance(value, dict) and "@value" in value
    language = str(value.get("@language") or "") if is_text else ""
    return language[:2] not in ("", "en"), language


def _context(context: Any) -> list[Node]:
    parts = context if isinstance(context, list) else [context]
    return [
        {term: meaning for term, meaning in part.items() if term not in _SETTLED}
        if isinstance(part, dict)
        else _CONTEXT
        for part in parts
    ]


def _out_of_graphs(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _out_of_graphs(node.get("@graph", []) + node.get("@included", []))


def _shortened(node: Node, base: str, block: int) -> Node:
    short: Node = {}
    if key := node.get("@id"):
        short["@id"] = f"{key}/{block}" if key.startswith("_:") else key
    if types := [found[1] for name in node.get("@type", ()) if (found := _TERM.fullmatch(name))]:
        short["@type"] = types
    for iri, values in node.items():
        if found := _TERM.fullmatch(iri):
            term = found[1]
            short.setdefault(term, []).extend(_values(values, term, base, block))
    return short


def _values(values: list[Node], term: str, base: str, block: int) -> Iterator[Any]:
    for value in values:
        if "@list" in value:
            yield from _values(value["@list"], term, base, block)
        elif term in _LINKS and isinstance(link := value.get("@value") or value.get("@id"), str):
            # A `url` is often a host's name without a scheme, and no relative path.
            is_path = link.strip() and (term == "contentUrl" or link.startswith(("/", ".")))
            yield absolute(link.strip(), base) if is_path else link
        elif "@value" in value:
            yield value["@value"]
        else:
            yield _shortened(value, base, block)
