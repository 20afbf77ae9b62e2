"""Reads JSON-LD as web pages really have it, into nodes with schema.org's short terms."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

from arcdock.crate.graph import unwrapped
from arcdock.crate.nodes import Node
from arcdock.dataset.text import is_placeholder
from arcdock.sources.formats import plain_json_ld
from arcdock.sources.records import SourceError
from arcdock.sources.site import absolute

# Stands in for any remote context, since none is fetched. For the terms that are read here, it
# matches schema.org's and RO-Crate's.
_CONTEXT = {
    "@vocab": "http://schema.org/",
    **dict.fromkeys(("schema", "sdo", "sc"), "http://schema.org/"),
    **dict.fromkeys(("dct", "dcterms"), "http://purl.org/dc/terms/"),
}
# Sites write these types in upper or lower case.
_TYPES = {
    name.lower(): name
    for name in ("Dataset", "DataCatalog", "DataDownload", "Person", "Organization")
}
_SCHEMA = re.compile(r"(?i:(?:https?://)?(?:www\.)?schema\.org)[/#]?")
_TERM = re.compile(rf"{_SCHEMA.pattern}(\w+|[^/]*%.*)")
# What a context says of these keys is passed over: `_mended` applies the two aliases itself, and
# every document is read as JSON-LD 1.1. An import would load nothing, and spoil pyld's cache for
# later documents.
_SETTLED = ("id", "type", "@version", "@import")
# What `id` and `type` mean in a node that also has `@id` and `@type`.
_BESIDE = {"id": "identifier", "type": "additionalType"}
# Expansion makes a list of every value, but only keywords in one bare text are split at commas.
_KEYWORDS = re.compile(r"(?:.*[:/])?keywords")
_BARE = "bare"
_LINKS = frozenset({"url", "contentUrl", "license", "sameAs"})
_SPACE = re.compile(r"\s")
_LANGUAGE = re.compile("(?:en|de|fr|es|it|nl|pt|pl)(?:-[A-Za-z]{2})?")
# What keeps a text from being JSON: a comment, a wrapper for old browsers, a comma too many, or the
# colon before a value that a template has left out. Strings are matched too, so that they stay.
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
    """The nodes at a document's top. `block` keeps the blank nodes of a page's scripts apart."""
    if not isinstance(document, dict | list):
        return []
    contexts = _context(document.get("@context")) if isinstance(document, dict) else []
    # Without `@base`, an id such as "17" is more often a record's number than a path.
    own = next((one["@base"] for one in contexts if isinstance(one.get("@base"), str)), None)
    base = absolute(own or "", base)
    mended = _mended(document)
    try:
        expanded = plain_json_ld.expanded(mended, _CONTEXT)
    except plain_json_ld.NotPlainError:
        expanded = _expanded(mended, own and base)
    return [_shortened(node, base, block) for node in _out_of_graphs(expanded)]


def _expanded(document: Any, base: str | None) -> list[Node]:
    from pyld import jsonld  # It is slow to load, and most records do without.

    options = {"base": base, "expandContext": _CONTEXT, "documentLoader": _load_nothing}
    try:
        return list(jsonld.expand(document, options))
    except jsonld.JsonLdError as error:
        raise SourceError(f"Its JSON-LD is not valid: {error.args[0]}") from None


def _load_nothing(url: str, options: object = None) -> Node:
    return {"contextUrl": None, "documentUrl": url, "document": {"@context": {}}}


def _mended(value: Any) -> Any:
    """Mends what a strict processor would drop, or refuse the whole document for."""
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
    node = {
        # A key with a space makes no IRI, and would be dropped.
        _SPACE.sub(lambda space: quote(space[0]), key): _mended(item)
        for key, item in value.items()
        if key != "@context"
    }
    if "@context" in value:
        node["@context"] = _context(value["@context"])
    if isinstance(rings := node.get("coordinates"), list) and list in map(type, rings):
        node["coordinates"] = json.dumps(rings)  # GeoJSON's nested lists would be flattened.
    for key in filter(_KEYWORDS.fullmatch, node):
        if isinstance(node[key], str):
            node[key] = {"@value": node[key], "@index": _BARE}
    for alias in ("id", "type"):
        given = node.pop(alias, None)
        chosen = node.pop(f"@{alias}", None) or given
        is_own_field = given and given != chosen
        if is_own_field or (alias == "id" and _is_record_id(given, node)):
            node[_CONTEXT["@vocab"] + _BESIDE[alias]] = given
        names = chosen if isinstance(chosen, list) else [chosen]
        if names := [name.strip() for name in names if isinstance(name, str) and name.strip()]:
            node[f"@{alias}"] = names[0] if alias == "id" else names
    return node


def _is_record_id(id: Any, node: Node) -> bool:
    """Whether an `id` is no link, and is the only identifier that its dataset has."""
    if not isinstance(id, str) or id.startswith(("_:", "#", "/", ".")) or "://" in id:
        return False
    return "Dataset" in str(node.get("@type", node.get("type"))) and "identifier" not in node


def _context(context: Any) -> list[Node]:
    if isinstance(context, dict) and "@context" in context:  # A context's file, pasted in whole.
        return _context(context["@context"])
    parts = context if isinstance(context, list) else [context]
    return [
        {term: _whole_iri(meaning) for term, meaning in part.items() if _counts(term, meaning)}
        if isinstance(part, dict)
        else _CONTEXT
        for part in parts
    ]


def _counts(term: str, meaning: Any) -> bool:
    """pyld fails where a context unsets a keyword, such as the language, that was not set."""
    return term not in _SETTLED and not (meaning is None and term.startswith("@"))


def _whole_iri(meaning: Any) -> Any:
    """Completes schema.org's address, which works as a prefix only with its scheme and
    last slash."""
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
        if key.startswith("/"):
            short["@id"] = absolute(key, base)
    if types := [_term_of(name) for name in node.get("@type", ())]:
        short["@type"] = [_TYPES.get(name.lower(), name) for name in types]
    for iri, values in node.items():
        if not iri.startswith("@"):
            term = _term_of(iri)
            found = list(_values(values, term, base, block))
            is_bare = [value.get("@index") for value in values] == [_BARE]
            earlier = unwrapped(short[term]) if term in short else []
            short[term] = found[0] if is_bare and found and not earlier else earlier + found
    for iri, values in node.get("@reverse", {}).items():
        short[f"Is {_term_of(iri)} of"] = list(_values(values, "", base, block))
    return short


def _term_of(iri: str) -> str:
    found = _TERM.fullmatch(iri)
    return unquote(found[1]) if found else iri


def _values(values: list[Node], term: str, base: str, block: int) -> Iterator[Any]:
    for value in values:
        if "@list" in value:
            yield from _values(value["@list"], term, base, block)
        elif term in _LINKS and (link := _link_in(value, term)):
            yield absolute(link, base) if _is_path(link, term) else link
        elif "@value" in value:
            yield value if "@language" in value else value["@value"]
        elif texts := _by_language(node := _shortened(value, base, block)):
            yield from texts
        else:
            yield node


def _link_in(value: Node, term: str) -> str:
    """The link in a value. Empty for a `license` or `sameAs` node, whose id may be a reference."""
    link = value.get("@value") or value.get("@id")
    if not isinstance(link, str):
        return ""
    is_link = term in ("url", "contentUrl") or (len(value) == 1 and _is_path(link, term))
    return link.strip() if is_link else ""


def _is_path(link: str, term: str) -> bool:
    """Whether a link is relative. A bare `url` is not: it is often a host with no scheme."""
    is_file = term == "contentUrl" and not link.startswith("www.")
    return (is_file or link.startswith(("/", "./", "../"))) and not is_placeholder(link)


def _by_language(node: Node) -> list[Node]:
    """Reads {"en": …, "de": …} as texts in those languages. Sites write it without declaring it."""
    texts = [{"@value": text, "@language": key} for key in node for text in unwrapped(node[key])]
    is_map = all(_LANGUAGE.fullmatch(one["@language"]) for one in texts)
    return texts if is_map and all(isinstance(one["@value"], str) for one in texts) else []
