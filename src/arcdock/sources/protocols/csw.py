"""CSW 2.0.2, with records in ISO 19139."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from arcdock.sources.formats import dublin_core, iso19139, xml
from arcdock.sources.formats.fields import are_no_data
from arcdock.sources.protocols.csw_search import DUBLIN_CORE, Search, by_id_url, post_url
from arcdock.sources.protocols.queries import parameters_of, with_query
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError

PAGE_SIZE = 50


class Results(NamedTuple):
    records: list[Record]
    total: int


class _OutOfReachError(SourceError):
    """The catalogue counts more results than it gives."""


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """GeoNetwork gives only the first 15,000 results of a search. A longer list is read anew in
    the order of its identifiers, each search going on where the last one was cut off."""
    site = session.site
    after: str | None = None
    seen = set[str]()
    while True:
        last_id = ""
        try:
            async with aclosing(_Catalogue(session, Search(site, after)).pages()) as listed:
                async for page in listed:
                    last_id = next((one.id for one in reversed(page.records) if one.id), last_id)
                    new = [one for one in page.records if after is None or one.url not in seen]
                    seen.update(one.url for one in new)
                    yield replace(page, records=new)
            return
        except _OutOfReachError as error:
            is_stuck = after is not None and last_id <= after
            if is_stuck or "constraint" in parameters_of(site.url):
                remedy = "Split the source into several, each with a narrower filter"
                raise SourceError(f"{error}. Remedy: {remedy}") from None
            after = "" if after is None else last_id


@dataclass(frozen=True)
class _Catalogue:
    session: Session
    search: Search

    async def pages(self) -> AsyncGenerator[ListPage]:
        """Positions are counted here: GeoNetwork's `nextRecord` is too low by each record that it
        left out of the page."""
        position, size, total = 1, PAGE_SIZE, None
        while total is None or position <= total:
            try:
                records, total = await self._ask(position, size)
            except SourceError as error:
                records, total = [], await self._total_despite(error, position, size)
            count = min(size, total - position + 1)
            if position == 1 and len(records) < count:
                # The server may have a limit of its own. Dublin Core leaves no record out.
                limit = max(len(records), len(await self._in_dublin_core(1, size)))
                size = count = limit or count
                records = []  # Ask again with the new size: that the numbers agree may be chance.
            if len(records) < count:
                records = await self._exactly(position, count)
            if len(records) == PAGE_SIZE and all(record.error for record in records):
                raise SourceError(f"No record of a page could be had. {records[0].error}")
            yield ListPage(self._url(position, size), records, total)
            if not records:
                return
            position += max(count, len(records))

    async def _total_despite(self, error: SourceError, position: int, size: int) -> int:
        """The number of results, after a page has failed. Re-raises unless one record may
        be why."""
        try:
            total = (await self._ask(1, 0)).total
        except SourceError:
            raise error from None
        if total < position:
            raise error
        ends = min(position + size - 1, total), total
        if position > 1 and not any([await self._in_dublin_core(end, 1) for end in ends]):
            raise _OutOfReachError(f"It gives only {position - 1:,} of {total:,} results. {error}")
        return total

    async def _exactly(self, position: int, count: int) -> list[Record]:
        """All `count` records from `position`.

        A record with no ISO form fails its page, or is left out of it. Halving the range finds it.
        """
        try:
            records, cause = (await self._ask(position, count)).records, "The catalogue left it out"
        except SourceError as error:
            records, cause = [], str(error)
        if len(records) >= count:
            return records
        if count == 1:
            return await self._without_iso_form(position, cause)
        half = count // 2
        first = await self._exactly(position, half)
        return first + await self._exactly(position + half, count - half)

    async def _without_iso_form(self, position: int, cause: str) -> list[Record]:
        """Fetches such a record in Dublin Core, which gives its id and whether it is a dataset."""
        try:
            found = await self._ask(position, 1, DUBLIN_CORE)
        except SourceError:
            return [Record(self._url(position, 1), iso19139.read, error=cause)]
        error = f"It has no ISO form. {cause}"
        return [replace(one, error=one.error and error) for one in found.records]

    async def _in_dublin_core(self, position: int, count: int) -> list[Record]:
        try:
            return (await self._ask(position, count, DUBLIN_CORE)).records
        except SourceError:
            return []

    async def _ask(self, position: int, count: int, schema: str = iso19139.NAMESPACE) -> Results:
        endpoint = self.session.site.url
        url, body = self.search.request(position, count, schema)
        target = post_url(endpoint) if body else url
        reply = await self.session.fetch(target, accept=xml.ACCEPT, post_xml=body)
        return await self.session.parse(read_results, reply, endpoint, url)

    def _url(self, position: int, count: int) -> str:
        return self.search.request(position, count, iso19139.NAMESPACE).url


def read_results(document: Document, endpoint: str, url: str) -> Results:
    root = xml.parsed(document.body)
    if xml.name_of(root) == "ExceptionReport":
        raise SourceError(f"The catalogue says: {' '.join(''.join(root.itertext()).split())[:300]}")
    results = root.find("{*}SearchResults")
    if results is None or (total := xml.number_at(results, "numberOfRecordsMatched")) is None:
        raise SourceError(f"It is no CSW result, but a <{xml.name_of(root)[:50]}>")
    by_id = by_id_url(endpoint)
    records = [_record(one, by_id, f"{url}#{number}") for number, one in enumerate(results, 1)]
    return Results(records, total)


def _record(element: xml.Element, by_id: str, place: str) -> Record:
    kind, body = xml.name_of(element), xml.serialised(element)
    paths = ("fileIdentifier", "identifier", "metadataIdentifier/*/code")
    id = next(filter(None, (xml.text_at(element, path) for path in paths)), element.get("uuid"))
    url = with_query(by_id, id=id) if id else place
    if kind.endswith("Record"):
        # A poorer form must not replace the ISO record of an earlier night.
        is_data = not are_no_data([xml.text_at(element, "type")])
        return Record(url, dublin_core.read, body, id, "It has no ISO form" if is_data else None)
    is_nameless = not id and kind != "FC_FeatureCatalogue"
    return Record(url, iso19139.read, body, id, "It has no fileIdentifier" if is_nameless else None)
