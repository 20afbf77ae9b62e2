"""Fetches and reads one record, unless it is sure to be unchanged."""

from enum import Enum, auto

from msgspec.structs import replace

from arcdock.sources import reading
from arcdock.sources.identity import Described
from arcdock.sources.known import KnownArc, basis_of
from arcdock.sources.records import Document, GoneError, Record, Signpost, SourceError
from arcdock.sources.session import SiteSession


class Unread(Enum):
    UNCHANGED = auto()
    GONE = auto()


type Visit = Unread | list[Described | SourceError]


async def visit(record: Record, session: SiteSession, arc: KnownArc | None) -> Visit:
    """`arc` is the one that the record gave last."""
    if record.deleted:
        return Unread.GONE
    if record.error:
        return [SourceError(record.error)]
    try:
        return await _read(record, session, arc)
    except GoneError:
        return Unread.GONE
    except SourceError as error:
        return [error]


async def _read(
    record: Record, session: SiteSession, arc: KnownArc | None, linked: str | None = None
) -> Visit:
    """`linked` is the URL to which the record's page points for its description."""
    if record.body is None or linked:
        validators = arc.validators if arc else None
        site = session.site
        url = site.url if record.url == site.shown(site.url) else record.url
        document = await session.web.fetch(site, linked or url, validators)
    else:
        document = Document(record.url, record.body)
    basis = basis_of(document)
    if document.not_modified or (arc and arc.source and arc.source.basis == basis):
        return Unread.UNCHANGED
    document = replace(document, listed_as=record.url, is_linked=bool(linked))
    found = await session.parse(reading.read, document, record.format, record.id, basis)
    if not isinstance(found, Signpost):
        return found
    try:
        followed = await _read(record, session, arc, found.url)
        if not followed and found.to_crate:
            raise SourceError("It is no RO-Crate")
    except SourceError as error:  # The page itself is not gone, whatever became of this.
        raise SourceError(f"It points to {session.site.shown(found.url)}: {error}") from None
    return followed
