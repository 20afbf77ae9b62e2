"""The sitemap and robots.txt."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from arcdock.ingest.public.model.site import Site


def sitemap(site: Site, arcs: Iterable[tuple[str, str]]) -> bytes:
    start = f"<url><loc>{escape(site.arc(''))}"
    return _file("urlset", (f"{start}{id}</loc><lastmod>{day}</lastmod></url>" for id, day in arcs))


def sitemap_index(site: Site, parts: int) -> bytes:
    """A sitemap may list only pages below its own folder, so each part is at the root too."""
    start = f"<sitemap><loc>{escape(site.sitemap)}?part="
    return _file("sitemapindex", (f"{start}{n}</loc></sitemap>" for n in range(1, parts + 1)))


def robots(site: Site) -> bytes:
    root = urlsplit(site.url).path
    rules = f"Allow: {root}/public/\nAllow: {root}/sitemap.xml\nDisallow: {root}/\n"
    return f"User-agent: *\n{rules}\nSitemap: {site.sitemap}\n".encode()


def _file(root: str, entries: Iterable[str]) -> bytes:
    head = '<?xml version="1.0" encoding="UTF-8"?>'
    start = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return "\n".join([head, start, *entries, f"</{root}>\n"]).encode()
