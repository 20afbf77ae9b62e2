"""OAI-PMH 2.0. Each record is taken in the richest format that it has."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import NamedTuple

from arcdock.sources.formats import datacite, dublin_core, iso19139, phenoroam, xml
from arcdock.sources.protocols.queries import parameters_of, with_query
from arcdock.sources.records import Document, Format, ListPage, Record, Session, SourceError

# The richest first, each with what its prefix or its namespace has in it.
FORMATS: dict[Format, str] = {
    datacite.read: r"datacite|namespace\.openaire\.eu",
    iso19139.read: r"^iso19139$|isotc211\.org/2005/gm[di]",
    phenoroam.read: r"phenoroam|phenorob\.de",
    dublin_core.read: r"\boai_dc\b",
}
_SELECTION = ("set", "from", "until")
_NO_RECORDS = ("noRecordsMatch", "cannotDisseminateFormat")
_MAX_EMPTY_PAGES = 100


class Page(NamedTuple):
    url: str
    records: list[Record]
    token: str = ""
    total: int | None = None
    # OAI-PMH's code for an error, and its sentence.
    refusal: tuple[str, str] | None = None
    damage: str | None = None


async def pages(session: Session) -> AsyncGenerator[ListPage]:
    """A repository may offer a format that only some records have, as GeoNetwork does."""
    seen, is_damaged = set[str](), False
    for prefix, format in await _formats(session):
        if seen and not await _has_others(session, prefix, format, seen):
            continue
        async with aclosing(_list(session, "ListRecords", prefix, format)) as listed:
            async for page in listed:
                records = [record for record in page.records if record.url not in seen]
                seen.update(record.url for record in records)
                is_damaged |= page.damage is not None
                yield ListPage(page.url, records, page.total, page.damage)
        if is_damaged:  # What was lost must not come back in a poorer format.
            return


async def _formats(session: Session) -> list[tuple[str, Format]]:
    url = _request(session.site.url, verb="ListMetadataFormats")
    offered = await session.parse(read_formats, await session.fetch(url, accept=xml.ACCEPT))
    if wanted := parameters_of(session.site.url).get("metadataprefix"):
        offered = {wanted: offered.get(wanted, "")}
    found = []
    for format, pattern in FORMATS.items():
        names = [p for p in offered if re.search(pattern, p) or re.search(pattern, offered[p])]
        # Its own name beats a mere namespace, and datacite4 beats datacite3.
        names.sort(key=lambda p: (bool(re.search(pattern, p)), "3" not in p, -len(p)))
        found += [(prefix, format) for prefix in names[-1:]]
    if not found:
        raise SourceError(f"None of its formats can be read: {', '.join(offered)[:200]}")
    return found


async def _has_others(session: Session, prefix: str, format: Format, seen: set[str]) -> bool:
    """True also where its list of identifiers cannot tell."""
    try:
        async with aclosing(_list(session, "ListIdentifiers", prefix, format)) as listed:
            async for page in listed:
                if page.damage or any(record.url not in seen for record in page.records):
                    return True
                if page.total == len(seen):
                    break
    except SourceError:
        return True
    return False


async def _list(session: Session, verb: str, prefix: str, format: Format) -> AsyncGenerator[Page]:
    endpoint = session.site.url
    given = parameters_of(endpoint)
    arguments = {"metadataPrefix": prefix} | {k: given[k] for k in _SELECTION if k in given}

    async def ask(**parameters: str) -> Page:
        url = _request(endpoint, verb=verb, **parameters)
        reply = await session.fetch(url, accept=xml.ACCEPT)
        return await session.parse(read_page, reply, url, endpoint, format)

    page = await ask(**arguments)
    if page.refusal and page.refusal[0] in _NO_RECORDS:
        return
    beside_token: dict[str, str] = {}
    listed, total, empty_pages = set[str](), 0, 0
    is_damaged = False
    while True:
        if page.refusal:
            raise SourceError("The repository says {}: {}".format(*page.refusal))
        urls = {record.url for record in page.records}
        empty_pages = 0 if urls else empty_pages + 1
        if (urls and urls <= listed) or empty_pages > _MAX_EMPTY_PAGES:
            raise SourceError("Its pages repeat themselves")
        listed |= urls
        total = max(total, page.total or 0)
        is_damaged |= page.damage is not None
        yield page
        # pycsw ends with the token 0, and wants the list's arguments beside each.
        if (token := page.token) in ("", "0"):
            break
        page = await ask(resumptionToken=token, **beside_token)
        if page.refusal and page.refusal[0] == "badArgument" and not beside_token:
            beside_token = arguments
            page = await ask(resumptionToken=token, **beside_token)
    if len(listed) < total and not is_damaged:
        raise SourceError(f"It ended after {len(listed):,} of {total:,} records")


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
    # The same for every format, so that a record keeps its name when a richer one is offered.
    by_id = _request(endpoint, verb="GetRecord", metadataPrefix="oai_dc")
    records = [
        _record(entry, by_id, f"{url}#{number}", format)
        for number, entry in enumerate(listing.iterchildren("{*}record", "{*}header"), 1)
    ]
    # Some servers put the token after the list.
    owner = listing if root.find("{*}resumptionToken") is None else root
    token = owner.find("{*}resumptionToken")
    total = None if token is None else xml.number_at(token, "completeListSize")
    return Page(url, records, xml.text_at(owner, "resumptionToken"), total, damage=damage)


def _envelope(body: bytes) -> xml.Element:
    root = xml.parsed(body)
    if xml.name_of(root) != "OAI-PMH":
        raise SourceError(f"It is no OAI-PMH reply, but a <{xml.name_of(root)[:50]}>")
    return root


def _salvaged(body: bytes, error: SourceError) -> xml.Element:
    """The page with those of its records that are well-formed, each by itself."""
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
