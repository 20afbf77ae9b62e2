"""OAI-PMH 2.0. Each record is taken in the richest format that it has."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial
from typing import NamedTuple

from arcdock.sources.formats import datacite, dublin_core, iso19139, phenoroam, xml
from arcdock.sources.protocols.queries import parameters_of, with_query
from arcdock.sources.records import Document, Format, ListPage, Record, Session, SourceError

# The richest first, each with a pattern that finds it by its prefix or its namespace.
FORMATS: dict[Format, str] = {
    datacite.read: r"datacite|namespace\.openaire\.eu",
    iso19139.read: r"^iso19139$|isotc211\.org/2005/gm[di]",
    phenoroam.read: r"phenoroam|phenorob\.de",
    dublin_core.read: r"\boai_dc\b",
}
_SELECTION = ("set", "from", "until")
_MAX_EMPTY_PAGES = 100
# How far `completeListSize` may be off as an estimate: by this share, or else this many records.
_ESTIMATE_SHARE = 0.1
_ESTIMATE_RECORDS = 10


class Page(NamedTuple):
    url: str
    records: list[Record]
    # None without a <resumptionToken>. An empty one says that the list is complete.
    token: str | None = None
    total: int | None = None
    # OAI-PMH's code for an error, and its sentence.
    refusal: tuple[str, str] | None = None
    # Why the page is not well-formed. Its sound records are kept.
    damage: str | None = None


class _NotInFormatError(SourceError):
    """The repository gives no list in this format."""


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """A repository may offer a format that only some records have, as GeoNetwork does. So a record
    counts as deleted only once no format has had it."""
    present, deleted = set[str](), dict[str, Record]()
    formats = await _formats(session)
    for prefix, format in formats:
        if present and not await _has_others(session, prefix, format, present):
            continue
        is_damaged = False
        try:
            async with aclosing(_list(session, "ListRecords", prefix, format)) as listed:
                async for page in listed:
                    deleted |= {one.url: one for one in page.records if one.deleted}
                    records = _others(page, present)
                    present.update(record.url for record in records)
                    is_damaged |= page.damage is not None
                    yield ListPage(page.url, records, error=page.damage)
        except _NotInFormatError:
            if (prefix, format) == formats[-1]:  # No poorer format is left to give its records.
                raise
        if is_damaged:  # Records lost to the damage must not be fetched in a poorer format.
            return
    yield ListPage(session.site.url, [one for url, one in deleted.items() if url not in present])


def _others(page: Page, known: set[str]) -> list[Record]:
    return [record for record in page.records if not record.deleted and record.url not in known]


async def _formats(session: Session) -> list[tuple[str, Format]]:
    url = _request(session.site.url, verb="ListMetadataFormats")
    offered = await session.parse(read_formats, await session.fetch(url, accept=xml.ACCEPT))
    if wanted := parameters_of(session.site.url).get("metadataprefix"):
        offered = {wanted: offered.get(wanted, "")}
    found = []
    for format, pattern in FORMATS.items():
        names = [p for p in offered if re.search(pattern, p) or re.search(pattern, offered[p])]
        # Of several prefixes, prefer one that names the format, and datacite4 to datacite3.
        names.sort(key=lambda p: (bool(re.search(pattern, p)), "3" not in p, -len(p)))
        found += [(prefix, format) for prefix in names[-1:]]
    if not found:
        raise SourceError(f"None of its formats can be read: {', '.join(offered)[:200]}")
    return found


async def _has_others(session: Session, prefix: str, format: Format, known: set[str]) -> bool:
    """Whether the format has records besides the known ones. True if that cannot be found out."""
    try:
        async with aclosing(_list(session, "ListIdentifiers", prefix, format)) as listed:
            async for page in listed:
                if page.damage or _others(page, known):
                    return True
    except SourceError:
        return True
    return False


async def _list(session: Session, verb: str, prefix: str, format: Format) -> AsyncGenerator[Page]:
    """Raises SourceError unless the list is whole."""
    given = parameters_of(session.site.url)
    arguments = {"metadataPrefix": prefix} | {k: given[k] for k in _SELECTION if k in given}
    ask = partial(_page, session, format, verb=verb)
    page = await ask(**arguments)
    if page.refusal and page.refusal[0] == "noRecordsMatch":
        return
    if page.refusal and page.refusal[0] == "cannotDisseminateFormat":
        raise _NotInFormatError(f"{_said(page.refusal)} (metadataPrefix={prefix})")
    beside_token: dict[str, str] = {}
    listed, total, empty_pages = set[str](), 0, 0
    is_damaged = False
    while True:
        if page.refusal:
            raise SourceError(_said(page.refusal))
        urls = {record.url for record in page.records}
        empty_pages = 0 if urls else empty_pages + 1
        if (urls and urls <= listed) or empty_pages > _MAX_EMPTY_PAGES:
            raise SourceError("Its pages repeat themselves")
        listed |= urls
        total = max(total, page.total or 0)
        is_damaged |= page.damage is not None
        yield page
        # pycsw ends with the token 0, and wants the list's arguments beside each token.
        if not (token := page.token) or token == "0":
            break
        page = await ask(resumptionToken=token, **beside_token)
        if page.refusal and page.refusal[0] == "badArgument" and not beside_token:
            beside_token = arguments
            page = await ask(resumptionToken=token, **beside_token)
    if is_damaged or len(listed) >= total > 0:
        return
    if not page.records and page.token is None:
        kind = SourceError if listed else _NotInFormatError
        raise kind("Its list ends with a page that holds neither a record nor a token")
    # The total may be an estimate. If so, the list of identifiers has no further record either.
    if total and (
        not _may_be_estimate(total, len(listed), page)
        or (verb == "ListRecords" and await _has_others(session, prefix, format, listed))
    ):
        raise SourceError(f"It ended after {len(listed):,} of {total:,} records")


def _may_be_estimate(total: int, count: int, last: Page) -> bool:
    ends_in_due_form = bool(last.records) and last.token is not None
    return ends_in_due_form and total - count <= max(_ESTIMATE_RECORDS, total * _ESTIMATE_SHARE)


async def _page(session: Session, format: Format, **parameters: str) -> Page:
    endpoint = session.site.url
    url = _request(endpoint, **parameters)
    try:
        reply = await session.fetch(url, accept=xml.ACCEPT)
    except SourceError as error:
        # Invenio sends OAI-PMH's errors with the status 422, where the specification has 200.
        if error.reply:
            with suppress(SourceError):
                page = await session.parse(read_page, error.reply, url, endpoint, format)
                if page.refusal:
                    return page
        raise
    return await session.parse(read_page, reply, url, endpoint, format)


def _said(refusal: tuple[str, str]) -> str:
    return f"The repository says {': '.join(filter(None, refusal))}"


def _request(endpoint: str, **parameters: str) -> str:
    unset = dict.fromkeys(("metadataPrefix", "resumptionToken", "identifier", *_SELECTION))
    return with_query(endpoint, **unset | parameters)


def read_formats(document: Document) -> dict[str, str]:
    """Each prefix, with its namespace."""
    root = _envelope(document.body)
    return {
        xml.text_at(one, "metadataPrefix"): xml.text_at(one, "metadataNamespace")
        for one in root.iter("{*}metadataFormat")
    }


def read_page(document: Document, url: str, endpoint: str, format: Format) -> Page:
    damage = None
    try:
        root = _envelope(document.body)
    except xml.MalformedError as error:
        root, damage = _salvaged(document.body, error), str(error)
    if (refusal := root.find("{*}error")) is not None:
        return Page(url, [], refusal=(refusal.get("code", "")[:50], (refusal.text or "")[:200]))
    listing = next(root.iterchildren("{*}ListRecords", "{*}ListIdentifiers"), None)
    if listing is None:
        raise SourceError("It holds neither a list nor an error")
    # A record's URL is the same in every format, so it stays when a richer one is offered.
    by_id = _request(endpoint, verb="GetRecord", metadataPrefix="oai_dc")
    records = [
        _record(entry, by_id, f"{url}#{number}", format)
        for number, entry in enumerate(listing.iterchildren("{*}record", "{*}header"), 1)
    ]
    # Some servers put the token after the list.
    owner = listing if root.find("{*}resumptionToken") is None else root
    token = owner.find("{*}resumptionToken")
    if token is None:
        return Page(url, records, damage=damage)
    total = xml.number_at(token, "completeListSize")
    return Page(url, records, xml.text_at(owner, "resumptionToken"), total, damage=damage)


def _envelope(body: bytes) -> xml.Element:
    root = xml.parsed(body)
    if xml.name_of(root) != "OAI-PMH":
        raise SourceError(f"It is no OAI-PMH reply, but a <{xml.name_of(root)[:50]}>")
    return root


def _salvaged(body: bytes, error: SourceError) -> xml.Element:
    """A page that is not well-formed, reduced to its well-formed records."""
    opening = re.search(rb"<((?:[\w.-]+:)?)ListRecords\b[^>]*>", body)
    if not opening:
        raise error
    prefix, head = opening[1], body[: opening.end()]
    tail = b"</%sListRecords></%sOAI-PMH>" % (prefix, prefix)
    starts = rb"(?=<%s(?:record|resumptionToken)[\s>/])" % re.escape(prefix)
    sound = []
    for part in re.split(starts, body[opening.end() :].split(b"</%sListRecords" % prefix)[0]):
        with suppress(xml.MalformedError):
            xml.parsed(head + part + tail)
            sound.append(part)
    return _envelope(head + b"".join(sound) + tail)


def _record(entry: xml.Element, by_id: str, place: str, format: Format) -> Record:
    header = next(entry.iter("{*}header"), None)
    if header is None or not (id := xml.text_at(header, "identifier")):
        return Record(place, format, error="It has no identifier")
    url = with_query(by_id, identifier=id)
    if header.get("status") == "deleted":
        return Record(url, format, id=id, deleted=True)
    if (metadata := entry.find("{*}metadata/*")) is None:
        return Record(url, format, id=id, error="It has no metadata")
    return Record(url, format, xml.serialised(metadata), id)
