"""Lists a website: by sitemaps, robots.txt or feeds, or from a URL that holds the datasets."""

import json
import re
from collections import deque
from collections.abc import AsyncGenerator
from typing import Any

import msgspec

from arcdock.crate.text import as_utf8
from arcdock.dataset.identifiers import is_url
from arcdock.kernel.errors import ArcdockError
from arcdock.sources.formats import page
from arcdock.sources.identity.known import digest_of
from arcdock.sources.protocols.json_lists import record_texts
from arcdock.sources.protocols.sitemaps import Links, read_links
from arcdock.sources.pull.listing import MAX_RECORDS
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError
from arcdock.sources.site import absolute, plain_url

MAX_SITEMAPS = 5_000
MAX_DEPTH = 4

_DATASET = re.compile(r"dataset\b", re.IGNORECASE)
_OF_A_RECORD = re.compile(rb'"@(?:type|graph)"|dataset"', re.IGNORECASE)


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """All records come as one page, so that the pull can begin with the most urgent."""
    site, total, is_excerpt = session.site, None, False
    continuations: set[str] = set()
    records: dict[str, Record] = {}
    waiting, met = deque([(site.url, 1)]), {site.url}
    while waiting and len(records) <= MAX_RECORDS:
        url, depth = waiting.popleft()
        try:
            found = await session.parse(_read, await session.fetch(url), url, url == site.url)
            if not isinstance(found, Links):
                records = {record.url: record for record in found}
                break
            records |= {link: Record(link, page.read) for link in found.pages}
            total = total or found.total
            is_excerpt |= found.is_excerpt and url not in continuations
            continuations.update(found.continued_at)
            lists = [(link, depth + 1) for link in found.lists if not site.excludes(link)]
            for link, level in lists + [(link, depth) for link in found.continued_at]:
                if link in met:
                    continue
                if level > MAX_DEPTH:
                    raise SourceError(f"Sitemaps are nested more than {MAX_DEPTH} deep")
                if len(met) == MAX_SITEMAPS:
                    raise SourceError(f"There are more than {MAX_SITEMAPS:,} sitemaps")
                met.add(link)
                waiting.append((link, level))
        except SourceError as error:
            yield ListPage(url, error=str(error))
    yield ListPage(site.url, list(records.values()), total, is_excerpt=is_excerpt)


def _read(document: Document, url: str, is_first: bool) -> Links | list[Record]:
    if (links := read_links(document)) is not None:
        return links
    if not is_first:
        raise SourceError("It is no sitemap or feed")
    if (entries := entries_of(msgspec.structs.replace(document, url=url))) is not None:
        # An API may send its errors as an array too.
        if entries and not any(
            one.body is None or _OF_A_RECORD.search(one.body) for one in entries.values()
        ):
            raise SourceError("It is a JSON array that holds no dataset and no URL")
        return list(entries.values())
    if (sitemaps := _sitemaps_named_by(document)) and not page.read_list(document):
        return Links([], sitemaps, [])
    # A page is fetched again as a record, because its headers count too.
    return [Record(url, page.read_list, document.body if page.is_json(document.body) else None)]


def _sitemaps_named_by(home: Document) -> list[str]:
    """The targets of <link rel="sitemap">."""
    tops = [] if page.is_json(home.body) else page.html_tops(home.body, home.content_type)
    bases = (one.get("href", "").strip() for top in tops for one in top.iter("base"))
    base = absolute(next(bases, ""), home.url)
    return [
        plain_url(absolute(target, base))
        for top in tops
        for link in top.iter("link")
        if "sitemap" in link.get("rel", "").lower().split()
        and (target := link.get("href", "").strip())
    ]


def entries_of(document: Document) -> dict[int, Record] | None:
    """The records or URLs of a JSON array, by position.

    None if it is not an array, or if its entries refer to one another and so cannot be read apart.
    """
    referred = set()

    def note_reference(node: dict[str, Any]) -> dict[str, Any]:
        if len(node) == 1 and isinstance(node.get("@id"), str):
            referred.add(node["@id"])
        return node

    try:
        texts = record_texts(utf8 := as_utf8(document.body))
        entries = json.loads(utf8, object_hook=note_reference)
    except (ArcdockError, msgspec.DecodeError, ValueError):
        return None
    for entry in entries:
        is_part = isinstance(entry, dict) and not _DATASET.search(str(entry.get("@type")))
        if is_part and str(entry.get("@id")) in referred:
            return None
    return {at: _record(document.url, entries[at], text) for at, text in texts.items()}


def _record(url: str, entry: object, text: bytes) -> Record:
    if isinstance(entry, str) and is_url(entry) and entry.isprintable():
        return Record(plain_url(entry), page.read)
    # FAIRagro's harvester names an entry by this very digest.
    digest = digest_of(json.dumps(entry, sort_keys=True, separators=(",", ":")).encode())
    return Record(f"{url}#{digest}", page.read, text)
