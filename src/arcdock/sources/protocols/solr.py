"""MyCoRe's Solr, whose ids name landing pages."""

from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import quote, urljoin

import msgspec

from arcdock.sources.formats import page
from arcdock.sources.protocols.queries import with_defaults, with_query
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError


class _Response(msgspec.Struct, rename="camel"):
    num_found: int
    docs: list[Any]


class _Header(msgspec.Struct, rename="camel"):
    partial_results: bool = False


class _Reply(msgspec.Struct, rename="camel"):
    response: _Response
    error: Any = None
    response_header: _Header = msgspec.field(default_factory=_Header)


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    # The index holds files too. Without an order, pages could overlap and leave records out.
    query = with_defaults(
        session.site.url, core="main", q="objectType:mods", sort="id asc", rows=1000
    )
    application, servlets, _ = query.partition("?")[0].partition("/servlets/")
    base = f"{application}/receive/" if servlets else urljoin(query, "/receive/")
    start = 0
    while True:
        url = with_query(query, fl="id", wt="json", start=start)
        listed = await session.parse(read_page, await session.fetch(url), url, base)
        yield listed
        start += len(listed.records)
        if not listed.records or start >= (listed.total or 0):
            return


def read_page(document: Document, url: str, base: str) -> ListPage:
    try:
        reply = msgspec.json.decode(document.body, type=_Reply)
    except msgspec.DecodeError as error:
        raise SourceError(f"It is no Solr result: {error}") from None
    if reply.error:
        raise SourceError(f"Solr says: {str(reply.error)[:200]}")
    records = []
    for number, entry in enumerate(reply.response.docs, 1):
        id = entry.get("id") if isinstance(entry, dict) else None
        if isinstance(id, str) and (id := id.strip()):
            records.append(Record(base + quote(id, safe=":"), page.read, id=id))
        else:
            records.append(Record(f"{url}#{number}", page.read, error="It has no id"))
    cut = "Solr gave up its search early" if reply.response_header.partial_results else None
    return ListPage(url, records, reply.response.num_found, cut)
