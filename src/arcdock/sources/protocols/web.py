"""Follows sitemaps and their indexes to the pages that they list."""

import io
import re
from collections import deque
from collections.abc import AsyncGenerator
from typing import NamedTuple

from lxml import etree

from arcdock.sources.formats import page
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError
from arcdock.sources.site import absolute, plain_url

MAX_SITEMAPS = 5_000
MAX_DEPTH = 4

_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap"}
# Templates put blank lines before the declaration, and forget to escape URLs.
_BEFORE_THE_START = re.compile(rb"\A(?:\xef\xbb\xbf|\s)+")
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w+;)", re.DOTALL)


class Sitemap(NamedTuple):
    is_index: bool
    urls: list[str]


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    site = session.site
    waiting, met = deque([(site.url, 1)]), {site.url}
    while waiting:
        url, depth = waiting.popleft()
        try:
            sitemap = await session.parse(read_sitemap, await session.fetch(url))
            listed = [one for one in sitemap.urls if not site.excludes(one)]
            if not sitemap.is_index:
                yield ListPage(url, [Record(one, page.read) for one in listed])
                continue
            for child in (one for one in listed if one not in met):
                if depth == MAX_DEPTH:
                    raise SourceError(f"Sitemaps are nested more than {MAX_DEPTH} deep")
                if len(met) == MAX_SITEMAPS:
                    raise SourceError(f"There are more than {MAX_SITEMAPS:,} sitemaps")
                met.add(child)
                waiting.append((child, depth + 1))
        except SourceError as error:
            yield ListPage(url, error=str(error))


def read_sitemap(reply: Document) -> Sitemap:
    """One that is broken anywhere is refused as a whole."""
    body = _BEFORE_THE_START.sub(b"", reply.body)
    if body.startswith((b"http://", b"https://")):
        return _listing(False, body.decode(errors="replace").splitlines(), reply)
    if b"\0" not in body[:4]:  # Not in UTF-16.
        body = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body)
    try:
        return _from_xml(body, reply)
    except etree.XMLSyntaxError as error:
        raise SourceError(f"It is not a well-formed sitemap: {error.msg}") from None


def _from_xml(body: bytes, reply: Document) -> Sitemap:
    events = etree.iterparse(
        io.BytesIO(body),
        ("start", "end"),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    _, root = next(events)
    kind = _name_of(root)
    if kind not in _ENTRY_OF:
        raise SourceError(f"It is no sitemap: its root element is <{kind[:50]}>")
    if root.getroottree().docinfo.internalDTD is not None:
        raise SourceError("It has a DOCTYPE, which a sitemap must not have")
    links = []
    for event, entry in events:
        if event == "end" and entry.getparent() is root:
            # An index of plain <url> entries, say, must not pass for an empty one.
            if _name_of(entry) in set(_ENTRY_OF.values()) - {_ENTRY_OF[kind]}:
                raise SourceError(f"Its <{kind}> holds a <{_name_of(entry)}>")
            links += [child.text or "" for child in entry if _name_of(child) == "loc"][:1]
            root.remove(entry)
    return _listing(kind == "sitemapindex", links, reply)


def _name_of(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _listing(is_index: bool, links: list[str], reply: Document) -> Sitemap:
    trimmed = filter(None, map(str.strip, links))
    return Sitemap(is_index, [plain_url(absolute(link, reply.url)) for link in trimmed])
