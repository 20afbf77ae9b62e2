"""MyCoRe's REST list, /api/v2/objects. Each object is then fetched, and read as MODS."""

from collections.abc import AsyncGenerator
from urllib.parse import quote

from arcdock.sources.formats import mods, xml
from arcdock.sources.protocols.queries import with_defaults, with_query
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError

PAGE_SIZE = 1000


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """Pages by `after_id`, so that an object that is deleted meanwhile shifts no other."""
    query = with_defaults(session.site.url, type="mods", limit=PAGE_SIZE)
    # MyCoRe refuses `offset` beside `after_id`, which needs the order of the ids.
    query = with_query(query, offset=None, sort_by=None, sort_order=None)
    last_id, count = None, 0
    while True:
        url = with_query(query, after_id=last_id)
        listed = await session.parse(read_page, await session.fetch(url, accept=xml.ACCEPT), url)
        yield listed
        count += len(listed.records)
        # A short page need not be the last: the server may have a lower limit than was asked for.
        if not listed.records or count == listed.total:
            return
        last_id = listed.records[-1].id


def read_page(document: Document, url: str) -> ListPage:
    root = xml.parsed(document.body)
    if xml.name_of(root) != "mycoreobjects":
        raise SourceError(f"It is no list of MyCoRe objects, but a <{xml.name_of(root)[:50]}>")
    ids = [entry.get("id", "").strip() for entry in root]
    if not all(ids):
        raise SourceError("An entry of its list has no id")
    objects = url.partition("?")[0].rstrip("/")
    records = [
        Record(f"{objects}/{quote(id, safe='')}", mods.read, id=id, accept=xml.ACCEPT) for id in ids
    ]
    return ListPage(url, records, document.total_count)
