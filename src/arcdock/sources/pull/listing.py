"""Follows a protocol through a source's list, and finds out whether that list is whole."""

import sqlite3
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from importlib import import_module

from msgspec.structs import replace

from arcdock.sources.identity.evidence import digest_of
from arcdock.sources.protocols.kinds import KINDS
from arcdock.sources.records import Lister, ListPage, Record, Session, SourceError

MAX_RECORDS = 500_000


class Listing:
    """One pull's list of records. A record that several pages or sources list is given once."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE listed (url, source, body, PRIMARY KEY (url, source))")
        self._sources = self._records = 0
        self.close = self._db.close

    async def pages(self, session: Session) -> AsyncGenerator[ListPage]:
        """The source's pages. Anything that makes the list incomplete comes as a page's `error`."""
        site, count, total = session.site, 0, 0
        self._sources += 1
        is_broken = False
        # A protocol's libraries are loaded only when a source of its kind is pulled.
        lister: Lister = import_module(f"arcdock.sources.protocols.{KINDS[site.kind]}").pages
        try:
            async with aclosing(lister(session)) as pages:
                async for page in pages:
                    listed = [record for record in page.records if self._note(record)]
                    if page.records and not listed:
                        raise SourceError(f"After {count:,} records its list only repeats itself")
                    listed += self._namesakes(page.records)
                    # The largest total counts: a deletion during the pull lowers it, and shifts
                    # another record onto a page that was read already.
                    count, total = count + len(listed), max(total, page.total or 0)
                    is_broken |= page.error is not None
                    wanted = [r for r in listed if not site.excludes(r.url) and self._is_first(r)]
                    room = MAX_RECORDS - self._records
                    self._records += len(wanted[:room])
                    yield replace(page, records=wanted[:room])
                    if len(wanted) > room:
                        raise SourceError(f"There are more than {MAX_RECORDS:,} records")
            if count < total and not is_broken:
                raise SourceError(f"Its list ends after {count:,} of {total:,} announced records")
        except SourceError as error:
            yield ListPage(site.url, error=str(error))

    def _note(self, record: Record) -> bool:
        """Notes a record. Returns whether this source lists it for the first time."""
        insert = "INSERT OR IGNORE INTO listed VALUES (?, ?, ?)"
        row = (record.url, self._sources, record.id and record.body and digest_of(record.body))
        return self._db.execute(insert, row).rowcount == 1

    def _namesakes(self, records: Sequence[Record]) -> Iterator[Record]:
        """A failing record for each that has the id of an earlier one, and other content."""
        query = "SELECT 1 FROM listed WHERE url = ? AND source = ? AND body <> ?"
        for record in records:
            if not (record.id and record.body):
                continue
            digest = digest_of(record.body)
            if self._db.execute(query, (record.url, self._sources, digest)).fetchone():
                fault = f'Another record has its id "{record.id}" too. Give each its own'
                if self._note(namesake := replace(record, url=f"{record.url}#{digest}")):
                    yield replace(namesake, error=fault)

    def _is_first(self, record: Record) -> bool:
        """Whether no other source has given it."""
        insert = "INSERT OR IGNORE INTO listed VALUES (?, 0, NULL)"
        return self._db.execute(insert, (record.url,)).rowcount == 1
