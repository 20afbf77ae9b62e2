"""Reads sitemaps and their indexes. One that is broken anywhere is refused as a whole."""

import io
import re

from lxml import etree

from arcdock.crate.text import MAX_BYTES
from arcdock.sources.choosing import absolute
from arcdock.sources.pages import PageError, Reply, Sitemap, inflated
from arcdock.sources.site import plain_url

_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap"}
# Templates put blank lines before the declaration, and forget to escape URLs.
_BEFORE_THE_START = re.compile(rb"\A(?:\xef\xbb\xbf|\s)+")
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w+;)", re.DOTALL)


def read_sitemap(reply: Reply) -> Sitemap:
    body = _BEFORE_THE_START.sub(b"", inflated(reply.body, MAX_BYTES))
    if body.startswith((b"http://", b"https://")):
        return _listing(False, body.decode(errors="replace").splitlines(), reply)
    if b"\0" not in body[:4]:  # Not in UTF-16.
        body = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body)
    try:
        return _from_xml(body, reply)
    except etree.XMLSyntaxError as error:
        raise PageError(f"It is not a well-formed sitemap: {error.msg}") from None


def _from_xml(body: bytes, reply: Reply) -> Sitemap:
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
        raise PageError(f"It is no sitemap: its root element is <{kind[:50]}>")
    if root.getroottree().docinfo.internalDTD is not None:
        raise PageError("It has a DOCTYPE, which a sitemap must not have")
    links = []
    for event, entry in events:
        if event == "end" and entry.getparent() is root:
            # An index of plain <url> entries, say, must not pass for an empty one.
            if _name_of(entry) in set(_ENTRY_OF.values()) - {_ENTRY_OF[kind]}:
                raise PageError(f"Its <{kind}> holds a <{_name_of(entry)}>")
            links += [child.text or "" for child in entry if _name_of(child) == "loc"][:1]
            root.remove(entry)
    return _listing(kind == "sitemapindex", links, reply)


def _name_of(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _listing(is_index: bool, links: list[str], reply: Reply) -> Sitemap:
    trimmed = filter(None, map(str.strip, links))
    return Sitemap(is_index, [plain_url(absolute(link, reply.url)) for link in trimmed])
