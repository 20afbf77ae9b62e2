"""Finds what a page has to say of a dataset: a crate, a link to one, markup or meta tags."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from arcdock.crate.graph import Graph, types_of
from arcdock.crate.nodes import Node
from arcdock.crate.text import as_utf8
from arcdock.dataset.samples import with_organisms
from arcdock.kernel.errors import ArcdockError
from arcdock.sources.formats import json_ld, meta_tags
from arcdock.sources.formats.choosing import listed_datasets, own_datasets
from arcdock.sources.records import Crate, Document, Linked, Signpost, SourceError
from arcdock.sources.site import absolute

_RO_CRATE = "w3id.org/ro/crate"
_JSON_LD = "application/ld+json"
_ROOT = re.compile(r'"@id"\s*:\s*"\.\\?/"')
_NAMES_DATASET = re.compile(r"""Dataset\s*\\?(?:["']|&quot;|&#34;)""", re.IGNORECASE)
_OTHER_WORK = re.compile("Article|Book|Thesis|Report|Software|Posting")
# aiohttp's parser drops a quoted value with a semicolon, and RO-Crate's media type has one.
_LINK = re.compile(r'<([^<>]*+)>((?:"[^"]*+"|[^,<"])*+)')
_PARAMETER = re.compile(r';\s*+(\w++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*+))')


class _Link(NamedTuple):
    target: str
    attributes: dict[str, str]


class _Content(NamedTuple):
    # The texts of JSON-LD.
    blocks: list[str]
    base: str
    links: Sequence[_Link] = ()
    meta_tags: Sequence[tuple[str, str]] = ()
    html: Sequence[etree._Element] = ()


type Finding = Node | Linked | Crate | Signpost | SourceError


def read_list(page: Document) -> Sequence[Finding]:
    """For a source's own URL, where the datasets that it only lists count too."""
    return read(page, is_list=True)


def read(page: Document, *, is_list: bool = False) -> Sequence[Finding]:
    body = page.body
    if is_json(body):
        text = body.decode(json.detect_encoding(body), "replace")
        # A crate is passed on byte for byte, and ingest validates it.
        if _ROOT.search(text) and '"@graph"' in text:
            return [_as_it_is(body)]
        content = _Content([text], page.url)
    else:
        content = _read_html(body, page.content_type, page.url)
    links = [*_header_links(page.link_header, page.url), *content.links]
    signposts = [] if page.is_linked else list(_signposts(links))
    for signpost in signposts:
        if signpost.to_crate:
            return [signpost]
    for block in content.blocks:
        if _RO_CRATE in block and _ROOT.search(block):
            return [_as_it_is(block.strip().encode())]
    # A link to other JSON-LD is followed only if the page has none. If it has, even of an article,
    # that says what the page is about.
    if signposts and not content.blocks:
        return signposts[:1]
    top, errors = _top_nodes(content)
    if (found := _datasets(top, page, is_list)) or errors:
        return [*found, *errors]
    for embedded in _embedded_nodes(content):
        if found := _datasets(embedded, page, is_list):
            return found
    is_other_work = any(_OTHER_WORK.search(name) for node in top for name in types_of(node))
    tagged = meta_tags.dataset_in(content.meta_tags, needs_type=is_other_work)
    return [tagged] if tagged else []


def _datasets(top: list[Node], page: Document, is_list: bool) -> list[Linked]:
    graph = Graph(top)
    nodes = _detached_root(graph) or (
        listed_datasets(graph, top) if is_list else own_datasets(graph, top, page)
    )
    return [Linked(node, graph) for node in with_organisms(nodes, top)]


def _embedded_nodes(content: _Content) -> Iterator[list[Node]]:
    """The nodes of Microdata, then those of RDFa. Each is parsed only if it names a dataset."""
    for attribute in ("itemtype", "typeof"):
        kinds = (
            e.get(attribute, "")
            for top in content.html
            for e in top.iterfind(f".//*[@{attribute}]")
        )
        own = (top.get(attribute, "") for top in content.html)
        if any("dataset" in kind.lower() for kind in (*own, *kinds)):
            from arcdock.sources.formats import embedded

            read = embedded.microdata if attribute == "itemtype" else embedded.rdfa
            html = b"".join(
                etree.tostring(top, method="html", encoding="utf-8") for top in content.html
            )
            yield json_ld.nodes_in(read(html, content.base), content.base, 0)


def is_html(page: Document) -> bool:
    return "html" in page.content_type.lower() or not page.content_type


def is_json(body: bytes) -> bool:
    """Whether the body starts like JSON. The content type is ignored, as servers get it wrong."""
    start = body[:1024].decode(json.detect_encoding(body), "ignore")
    return start.lstrip().startswith(("{", "["))


def _as_it_is(crate: bytes) -> Crate:
    from arcdock.crate.payload import read_crate  # It is slow to load, and few sites have crates.

    try:
        return Crate(read_crate(utf8 := as_utf8(crate)).identifier, utf8)
    except ArcdockError as error:
        raise SourceError(f"Its RO-Crate is not valid: {error}") from None


def html_tops(body: bytes, content_type: str) -> list[etree._Element]:
    """The root, and whatever follows </html>, which libxml2 puts beside the root."""
    _, text = html_to_unicode(content_type, body)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    return [] if root is None else [root, *root.itersiblings()]


def _read_html(body: bytes, content_type: str, url: str) -> _Content:
    tops = html_tops(body, content_type)
    elements = [e for top in tops for e in top.iter("script", "link", "base", "meta")]
    base = absolute(next((e.get("href", "").strip() for e in elements if e.tag == "base"), ""), url)
    scripts = (e for e in elements if e.tag == "script")
    blocks = [e.text or "" for e in scripts if _JSON_LD in e.get("type", "").lower()]
    links = [
        _Link(absolute(e.get("href", "").strip(), base), dict(e.items()))
        for e in elements
        if e.tag == "link" and e.get("href")
    ]
    tags = [
        (e.get("name") or e.get("property", ""), e.get("content", ""))
        for e in elements
        if e.tag == "meta"
    ]
    return _Content(blocks, base, links, tags, tops)


def _header_links(header: str, base: str) -> Iterator[_Link]:
    for target, parameters in _LINK.findall(header):
        found = _PARAMETER.findall(parameters)
        attributes = {name.lower(): quoted or bare for name, quoted, bare in found}
        if "anchor" not in attributes:  # With one, the link is about another resource.
            yield _Link(absolute(target.strip(), base), attributes)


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


def _top_nodes(content: _Content) -> tuple[list[Node], list[SourceError]]:
    """One block, or one element of an array, that cannot be read spoils no other."""
    top: list[Node] = []
    errors: list[SourceError] = []
    for number, block in enumerate(content.blocks):
        failed = []
        try:
            parsed = json_ld.parse(block)
        except SourceError as error:
            parsed, failed = [], [error]
        for part in parsed if isinstance(parsed, list) else [parsed]:
            try:
                top += json_ld.nodes_in(part, content.base, number)
            except SourceError as error:
                failed.append(error)
        # A broken block about something else, such as breadcrumbs, is no error.
        if failed and (_NAMES_DATASET.search(block) or _RO_CRATE in block):
            errors += failed
    return top, errors


def _detached_root(graph: Graph) -> list[Node]:
    """The root of a crate that has a URL as its id. That is not an ARC, but describes a dataset."""
    return graph.nodes(graph.by_id.get("ro-crate-metadata.json", {}), "about")[:1]
