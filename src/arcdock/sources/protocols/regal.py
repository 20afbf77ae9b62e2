"""Regal's /find, which gives whole records and no total."""

from collections.abc import AsyncGenerator
from urllib.parse import quote, urljoin

import msgspec

from arcdock.sources.formats import regal
from arcdock.sources.protocols.queries import with_defaults, with_query
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError

PAGE_SIZE = 200


class _Named(msgspec.Struct):
    id: str = msgspec.field(name="@id")


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """Asks until a page is empty: a short page may only show the server's own limit."""
    query = with_defaults(session.site.url, q="contentType:researchData")
    start, seen = 0, set[str]()
    while True:
        # `until` is a position, and not a number of records.
        url = with_query(query, format="json", **{"from": start}, until=start + PAGE_SIZE)
        records = await session.parse(read_page, await session.fetch(url), url)
        if not records:
            return
        # With no total, an overlap is the only sign that the order has changed.
        urls = {record.url for record in records if record.id}
        error = None if seen.isdisjoint(urls) else "It repeats records of an earlier page"
        yield ListPage(url, records, error=error)
        if urls <= seen:
            return
        seen |= urls
        start += len(records)


def read_page(document: Document, url: str) -> list[Record]:
    try:
        entries = msgspec.json.decode(document.body, type=list[msgspec.Raw])
    except msgspec.DecodeError as error:
        raise SourceError(f"It is no list of Regal records: {error}") from None
    records = []
    for number, entry in enumerate(entries, 1):
        try:
            id = msgspec.json.decode(entry, type=_Named).id.strip()
        except (msgspec.DecodeError, UnicodeDecodeError):
            id = ""
        if id:
            address = urljoin(url, "resource/" + quote(id, safe=":"))
            records.append(Record(address, regal.read, bytes(entry), id))
        else:
            records.append(Record(f"{url}#{number}", regal.read, error="It has no @id"))
    if records and not any(record.id for record in records):
        raise SourceError("None of its records has an @id")
    return records
