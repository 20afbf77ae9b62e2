"""Finds what a page has to say of a dataset: a crate, a link to one, or schema.org."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urljoin

from lxml import etree
from w3lib.encoding import html_to_unicode

from arcdock.crate.graph import Graph
from arcdock.crate.payload import Node, read_crate
from arcdock.crate.text import as_utf8
from arcdock.kernel.errors import ArcdockError
from arcdock.sources.formats import json_ld
from arcdock.sources.formats.choosing import dataset_of
from arcdock.sources.records import Crate, Document, Linked, Signpost, SourceError

_RO_CRATE = "w3id.org/ro/crate"
_JSON_LD = "application/ld+json"
_ROOT = re.compile(r'"@id"\s*:\s*"\.\\?/"')
_NAMES_DATASET = re.compile(r"""Dataset\\?(?:["']|&quot;|&#34;)""")
# aiohttp's parser drops a quoted value with a semicolon, and RO-Crate's media type has one.
_LINK = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,<"])*+)')
_PARAMETER = re.compile(r';\s*+(\w++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*+))')


class _Link(NamedTuple):
    target: str
    attributes: dict[str, str]


def read(page: Document) -> Sequence[Linked | Crate | Signpost]:
    body = page.body
    links = list(_header_links(page.link_header, page.url))
    if _is_json(body):
        text = body.decode(json.detect_encoding(body), "replace")
        blocks, base = [text], page.url
        # Ingest is the judge of a crate, and gets its very bytes.
        if _ROOT.search(text) and '"@graph"' in text:
            return [_as_it_is(body)]
    else:
        blocks, base, html_links = _read_html(body, page.content_type, page.url)
        links += html_links
    signposts = [] if page.is_linked else list(_signposts(links))
    for signpost in signposts:
        if signpost.to_crate:
            return [signpost]
    for block in blocks:
        if _RO_CRATE in block and _ROOT.search(block):
            return [_as_it_is(block.strip().encode())]
    # A page that describes something else, such as an article, has said what it is about.
    return _described(blocks, base, page) if blocks else signposts[:1]


def _is_json(body: bytes) -> bool:
    """Servers' content types are no guide."""
    start = body[:1024].decode(json.detect_encoding(body), "ignore")
    return start.lstrip().startswith(("{", "["))


def _as_it_is(crate: bytes) -> Crate:
    try:
        return Crate(read_crate(utf8 := as_utf8(crate)).identifier, utf8)
    except ArcdockError as error:
        raise SourceError(f"Its RO-Crate is not valid: {error}") from None


def _read_html(body: bytes, content_type: str, url: str) -> tuple[list[str], str, list[_Link]]:
    _, text = html_to_unicode(content_type, body)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        return [], url, []
    # libxml2 puts what follows </html> beside the root.
    elements = [
        e for top in (root, *root.itersiblings()) for e in top.iter("script", "link", "base")
    ]
    base = _joined(url, next((e.get("href", "") for e in elements if e.tag == "base"), ""))
    scripts = (e for e in elements if e.tag == "script")
    blocks = [e.text or "" for e in scripts if _JSON_LD in e.get("type", "").lower()]
    links = [
        _Link(_joined(base, e.get("href", "")), dict(e.items()))
        for e in elements
        if e.tag == "link" and e.get("href")
    ]
    return blocks, base, links


def _joined(base: str, link: str) -> str:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return link


def _header_links(header: str, base: str) -> Iterator[_Link]:
    for target, parameters in _LINK.findall(header):
        found = _PARAMETER.findall(parameters)
        attributes = {name.lower(): quoted or bare for name, quoted, bare in found}
        if "anchor" not in attributes:  # With one, the link is about another resource.
            yield _Link(_joined(base, target), attributes)


def _signposts(links: list[_Link]) -> Iterator[Signpost]:
    for target, attributes in links:
        if "describedby" not in attributes.get("rel", "").lower().split():
            continue
        kind = " ".join(attributes.get(name, "") for name in ("type", "profile", "formats")).lower()
        is_named = target.partition("?")[0].endswith("ro-crate-metadata.json")
        if (_RO_CRATE in kind and "zip" not in kind) or is_named:
            yield Signpost(target, to_crate=True)
        elif _JSON_LD in kind:
            yield Signpost(target, to_crate=False)


def _described(blocks: list[str], base: str, page: Document) -> list[Linked]:
    top: list[Node] = []
    for number, block in enumerate(blocks):
        try:
            top += json_ld.nodes_in(json_ld.parse(block), base, number)
        except SourceError:
            # Broken breadcrumbs are not our concern.
            if _NAMES_DATASET.search(block) or _RO_CRATE in block:
                raise
    graph = Graph(top)
    top = [graph.by_id.get(node.get("@id", ""), node) for node in top]
    node = _detached_root(graph) or dataset_of(graph, top, page.url, page.listed_as)
    return [] if node is None else [Linked(node, graph)]


def _detached_root(graph: Graph) -> Node | None:
    """A crate may have a URL as its root's id. That is no ARC, but it describes a dataset."""
    descriptor = graph.by_id.get("ro-crate-metadata.json", {})
    return next(iter(graph.nodes(descriptor, "about")), None)
