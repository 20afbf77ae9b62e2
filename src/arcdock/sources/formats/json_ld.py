"""Reads JSON-LD as web pages really have it, into nodes with schema.org's short terms."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from pyld import jsonld

from arcdock.crate.graph import unwrapped
from arcdock.crate.payload import Node
from arcdock.sources.records import SourceError
from arcdock.sources.site import absolute

# No context is fetched. For what is read here, schema.org's and RO-Crate's come down to this.
_CONTEXT = {
    "@vocab": "http://schema.org/",
    **dict.fromkeys(("schema", "sdo", "sc"), "http://schema.org/"),
    **dict.fromkeys(("dct", "dcterms"), "http://purl.org/dc/terms/"),
}
# Sites write these in any case.
_TYPES = {
    name.lower(): name
    for name in ("Dataset", "DataCatalog", "DataDownload", "Person", "Organization")
}
_SCHEMA = re.compile(r"(?i:(?:https?://)?(?:www\.)?schema\.org)[/#]?")
_TERM = re.compile(rf"{_SCHEMA.pattern}(\w+)")
# What a context says of these is passed over: `_mended` applies the aliases, and all is 1.1.
_SETTLED = ("id", "type", "@version")
# Expansion makes a list of every value, but only keywords in one bare text are split at commas.
_KEYWORDS = re.compile(r"(?:.*[:/])?keywords")
_BARE = "bare"
_LINKS = frozenset({"url", "contentUrl"})
# A string, which stays; or a comment, a wrapper for old browsers, a comma too many, or the
# colon before a value that a template has left out.
_CLUTTER = re.compile(
    r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[|\]\]>|;'
    r"|,(?=\s*+[,}\]])|(?<=[{\[])(?:\s*+,)++|(:)(?=\s*+[,}])",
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
    if '"' not in text:  # A template has escaped it as HTML.
        text = html.unescape(text)
    tidied = _CLUTTER.sub(lambda found: found[1] or (":null" if found[2] else ""), text)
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
        return [_mended(item) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    if "@value" in value:
        text, language = _mended(value["@value"]), value.get("@language")
        is_tagged = isinstance(text, str) and isinstance(language, str)
        return {"@value": text, "@language": _mended(language)} if is_tagged else text
    node = {k: _context(v) if k == "@context" else _mended(v) for k, v in value.items()}
    for key in filter(_KEYWORDS.fullmatch, node):
        if isinstance(node[key], str):
            node[key] = {"@value": node[key], "@index": _BARE}
    for alias in ("id", "type"):
        given = node.pop(alias, None)
        chosen = node.pop(f"@{alias}", None) or given
        names = chosen if isinstance(chosen, list) else [chosen]
        if names := [name for name in names if name and isinstance(name, str)]:
            node[f"@{alias}"] = names[0] if alias == "id" else names
    return node


def _context(context: Any) -> list[Node]:
    if isinstance(context, dict) and "@context" in context:  # A context's file, pasted in whole.
        return _context(context["@context"])
    parts = context if isinstance(context, list) else [context]
    return [
        {term: _whole_iri(meaning) for term, meaning in part.items() if term not in _SETTLED}
        if isinstance(part, dict)
        else _CONTEXT
        for part in parts
    ]


def _whole_iri(meaning: Any) -> Any:
    """Without its scheme or its last slash, schema.org's address is no prefix or vocabulary."""
    is_schema = isinstance(meaning, str) and _SCHEMA.fullmatch(meaning)
    return _CONTEXT["@vocab"] if is_schema else meaning


def _out_of_graphs(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _out_of_graphs(node.get("@graph", []) + node.get("@included", []))


def _shortened(node: Node, base: str, block: int) -> Node:
    short: Node = {}
    if key := node.get("@id"):
        short["@id"] = f"{key}/{block}" if key.startswith("_:") else key
    if types := [_term_of(name) for name in node.get("@type", ())]:
        short["@type"] = [_TYPES.get(name.lower(), name) for name in types]
    for iri, values in node.items():
        if not iri.startswith("@"):
            term = _term_of(iri)
            found = list(_values(values, term, base, block))
            is_bare = [value.get("@index") for value in values] == [_BARE]
            earlier = unwrapped(short[term]) if term in short else []
            short[term] = found[0] if is_bare and found and not earlier else earlier + found
    return short


def _term_of(iri: str) -> str:
    found = _TERM.fullmatch(iri)
    return found[1] if found else iri


def _values(values: list[Node], term: str, base: str, block: int) -> Iterator[Any]:
    for value in values:
        if "@list" in value:
            yield from _values(value["@list"], term, base, block)
        elif term in _LINKS and isinstance(link := value.get("@value") or value.get("@id"), str):
            # A `url` is often a host's name without a scheme, and no relative path.
            is_path = link.strip() and (term == "contentUrl" or link.startswith(("/", ".")))
            yield absolute(link.strip(), base) if is_path else link
        elif "@value" in value:
            yield value if "@language" in value else value["@value"]
        else:
            yield _shortened(value, base, block)
