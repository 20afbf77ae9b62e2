"""Reads the lists of links that websites have: sitemaps, robots.txt, RSS and Atom."""

import io
import re
from collections.abc import Iterable, Iterator
from html.entities import name2codepoint
from typing import NamedTuple

from lxml import etree

from arcdock.sources.formats.xml import name_of
from arcdock.sources.records import Document, SourceError
from arcdock.sources.site import absolute, plain_url

_ENTRY_OF = {
    "urlset": "url",
    "sitemapindex": "sitemap",
    "rss": "item",
    "RDF": "item",
    "feed": "entry",
}
_ROOT = re.compile(rb"<(?:\w+:)?(urlset|sitemapindex|rss|RDF|feed|(?i:html|head|body))[\s>/]")
_SITEMAP_LINE = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)
_ROBOTS = re.compile(rb"(?:#[^\n]*+\s*+)*+(?:user-agent|sitemap)[ \t]*:", re.IGNORECASE)
_TEXT_LIST = re.compile(rb"(?:#[^\n]*+\s*+)*+https?://")
# Templates forget to escape URLs, or write HTML's entities.
_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?:(\w++);)?(?!#\w+;)", re.DOTALL)
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)


class Links(NamedTuple):
    pages: list[str]
    # Further sitemaps.
    lists: list[str]
    # The next pages of a feed.
    continued_at: list[str]
    total: int | None = None
    is_excerpt: bool = False


def read_links(document: Document) -> Links | None:
    """The links of a sitemap, robots.txt or feed, or else None. A truncated list is refused."""
    body, base = document.body, document.url
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = re.sub(r"\A<\?xml[^>]*>", "", body.decode("utf-16", "replace")).encode()
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if _TEXT_LIST.match(body):
        lines = body.decode(errors="replace").splitlines()
        return Links(_urls((line for line in lines if not line.startswith("#")), base), [], [])
    if _ROBOTS.match(body) or base.endswith("/robots.txt"):
        text = body.decode(errors="replace").replace("\r", "\n")
        if not (sitemaps := _SITEMAP_LINE.findall(text)):
            raise SourceError("It is a robots.txt that names no sitemap")
        return Links([], _urls(sitemaps, base), [])
    root = _ROOT.search(body[:4096]) if body.startswith(b"<") else None
    if root is None or root[1].decode() not in _ENTRY_OF:
        return None
    try:
        return _from_xml(_AMPERSAND.sub(_escaped, body), root[1].decode(), base)
    except etree.XMLSyntaxError as error:
        raise SourceError(f"It is not a well-formed sitemap or feed: {error.msg}") from None


def _escaped(found: re.Match[bytes]) -> bytes:
    code = name2codepoint.get((found[2] or b"").decode())
    if found[1] or found[2] == b"apos":
        return found[0]
    return b"&#%d;" % code if code else b"&amp;" + found[0][1:]


def _from_xml(body: bytes, kind: str, base: str) -> Links:
    events = etree.iterparse(
        io.BytesIO(body),
        recover=True,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    links, following, total = [], [], None
    says_complete = kind == "urlset"
    for _, element in events:
        name, parent = name_of(element), element.getparent()
        if parent is None or name_of(parent) not in (kind, "channel"):
            continue
        if name == _ENTRY_OF[kind]:
            if sum(name_of(child) == "loc" for child in element) > 1:
                raise SourceError(f"One <{name}> has several <loc>")
            links.append(next(_links_in(element), ""))
            parent.remove(element)
        elif name in ("url", "sitemap") and kind in ("urlset", "sitemapindex"):
            # An index of plain <url> entries, say, must not pass for an empty one.
            raise SourceError(f"Its <{kind}> holds a <{name}>")
        elif name == "link" and element.get("rel") in ("next", "prev-archive"):
            following.append(element.get("href", ""))
        elif name == "totalResults" and (element.text or "").strip().isdecimal():
            total = int(element.text or 0)
        elif name == "complete":
            says_complete = True
    if re.search(rb"<!ENTITY\s", body[:65536]):
        raise SourceError("It has a DOCTYPE with entities, which are not read")
    if events.error_log.filter_from_errors() and not _is_complete(body, kind, links):
        fault = events.error_log.filter_from_errors()[0]
        raise SourceError(
            f"It is not a well-formed sitemap or feed: {fault.message}, line {fault.line}"
        )
    if kind == "RDF" and not links:
        raise SourceError("It is RDF, but no feed. For a DCAT catalog, use the kind dcat")
    if kind == "sitemapindex":
        return Links([], _urls(links, base), [])
    # RFC 5005: old entries drop out of a feed, unless it is marked complete or leads on to them.
    is_excerpt = not (says_complete or following or total is not None)
    return Links(_urls(links, base), [], _urls(following, base), total, is_excerpt)


def _is_complete(body: bytes, kind: str, links: list[str]) -> bool:
    """Damage does no harm if the list has its end, and each of its entries gave a link."""
    body = _COMMENT.sub(b"", body)
    entries = re.findall(rb"<(?:\w+:)?%b[\s>]" % _ENTRY_OF[kind].encode(), body)
    has_end = re.search(rb"</(?:\w+:)?%b\s*>" % kind.encode(), body)
    return bool(has_end) and len(entries) == len(links) and all(links)


def _links_in(entry: etree._Element) -> Iterator[str]:
    for wanted in ("loc", "link", "guid"):
        for child in entry:
            is_page = child.get("rel", "alternate") == "alternate"
            is_wanted = name_of(child).lower() == wanted and child.get("isPermaLink") != "false"
            if is_wanted and is_page and (link := child.get("href") or (child.text or "").strip()):
                yield absolute(link, child.base or "")


def _urls(links: Iterable[str], base: str) -> list[str]:
    urls = [absolute(link, base) for link in filter(None, map(str.strip, links))]
    routes = {url for url in urls if "#/" in url or "#!" in url}
    if len(set(map(plain_url, routes))) < len(routes):
        raise SourceError("It lists pages that differ only after the #, which no server is told")
    return [plain_url(url) for url in urls]
