"""CSW 2.0.2: GetRecords by GET, in ISO 19139."""

from collections.abc import AsyncGenerator
from typing import NamedTuple

from msgspec.structs import replace

from arcdock.sources.formats import dublin_core, iso19139, xml
from arcdock.sources.formats.fields import are_no_data
from arcdock.sources.protocols.queries import with_defaults, with_query
from arcdock.sources.records import Document, ListPage, Record, Session, SourceError

PAGE_SIZE = 50

_CSW = "http://www.opengis.net/cat/csw/2.0.2"
_OF_THE_SEARCH = ("typeNames", "constraint", "constraintLanguage", "constraint_language_version")


class Results(NamedTuple):
    records: list[Record]
    total: int
    # 0 after the last.
    next_record: int | None


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """One record that has no ISO form can fail its page, or be left out of it in silence. Such a
    page is asked for again, record by record."""
    position, total = 1, None
    while total is None or position <= total:
        url = _search_url(session, position, PAGE_SIZE)
        try:
            records, total, next_record = await _search(session, url)
            end = total + 1 if next_record == 0 else next_record or 0
            count = max(0, min(end - position, PAGE_SIZE))
        except SourceError as error:
            records, total, count = [], await _total_despite(session, error), PAGE_SIZE
        if len(records) < count or not records:
            last = min(position + (count or 1) - 1, total)
            records = await _one_by_one(session, range(position, last + 1))
        yield ListPage(url, records, total)
        if not records:
            return
        position += len(records)


async def _total_despite(session: Session, error: SourceError) -> int:
    """If the catalogue cannot even count, the fault is not a record's."""
    url = with_query(_search_url(session, 1, 0), resultType="hits")
    try:
        return (await _search(session, url)).total
    except SourceError:
        raise error from None


async def _one_by_one(session: Session, positions: range) -> list[Record]:
    records: list[Record] = []
    for position in positions:
        url = _search_url(session, position, 1)
        try:
            found, cause = (await _search(session, url)).records, "The catalogue left it out"
        except SourceError as error:
            found, cause = [], str(error)
        if not (found := found or await _without_iso_form(session, url, cause)):
            break
        records.append(found[0])
    if len(records) == PAGE_SIZE and all(record.error for record in records):
        raise SourceError(f"No record of a page could be had. {records[0].error}")
    return records


async def _without_iso_form(session: Session, url: str, cause: str) -> list[Record]:
    """Dublin Core tells which record it is, and whether it is a dataset at all."""
    try:
        found = await _search(session, with_query(url, outputSchema=_CSW))
    except SourceError:
        return [Record(url, iso19139.read, error=cause)]
    return [
        replace(one, error=one.error and f"It has no ISO form. {cause}") for one in found.records
    ]


def _search_url(session: Session, position: int, count: int) -> str:
    return with_query(
        with_defaults(session.site.url, typeNames="csw:Record"),
        service="CSW",
        version="2.0.2",
        request="GetRecords",
        resultType="results",
        elementSetName="full",
        outputSchema=iso19139.NAMESPACE,
        startPosition=position,
        maxRecords=count,
    )


async def _search(session: Session, url: str) -> Results:
    reply = await session.fetch(url, accept=xml.ACCEPT)
    return await session.parse(read_results, reply, session.site.url, url)


def read_results(document: Document, endpoint: str, url: str) -> Results:
    root = xml.parsed(document.body)
    if xml.name_of(root) == "ExceptionReport":
        raise SourceError(f"The catalogue says: {' '.join(''.join(root.itertext()).split())[:300]}")
    results = root.find("{*}SearchResults")
    if results is None or (total := xml.number_at(results, "numberOfRecordsMatched")) is None:
        raise SourceError(f"It is no CSW result, but a <{xml.name_of(root)[:50]}>")
    by_id = with_query(
        endpoint,
        **dict.fromkeys(_OF_THE_SEARCH),
        service="CSW",
        version="2.0.2",
        request="GetRecordById",
        elementSetName="full",
        outputSchema=iso19139.NAMESPACE,
    )
    records = [_record(one, by_id, f"{url}#{number}") for number, one in enumerate(results, 1)]
    return Results(records, total, xml.number_at(results, "nextRecord"))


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
