"""One pull, for the command and the service: an RDI's records as the submissions of a harvest."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager, closing
from itertools import islice

from msgspec.structs import replace

from arcdock.kernel.submission import Submission
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.kinds import lister_of
from arcdock.sources.known import Known, KnownArc, source_of
from arcdock.sources.reading import read
from arcdock.sources.records import Found, GoneError, Record, Signpost, SourceError
from arcdock.sources.session import Sandbox, SiteSession
from arcdock.sources.site import Site

MAX_PAGES = 500_000
_AT_ONCE = 4

# The pulls of a process share each host's pace.
_paces: defaultdict[str, Pace] = defaultdict(Pace)


@asynccontextmanager
async def pulling(
    sites: Iterable[Site], arcs: Iterable[KnownArc], hours: float
) -> AsyncIterator["Pull"]:
    with closing(Sandbox()) as sandbox:
        async with aclosing(PoliteWeb(_paces, Limits(hours * 3600))) as web:
            pull = Pull(Known(arcs))
            await pull.list_records(SiteSession(site, web, sandbox) for site in sites)
            yield pull


class Pull:
    def __init__(self, known: Known) -> None:
        self._known = known
        # Each record once, with the first source that lists it and may fetch it.
        self._records: dict[str, tuple[Record, SiteSession]] = {}
        # Only without these does a record's absence mean that its ARC is gone.
        self._list_failures: list[Found] = []
        self.without_dataset = 0

    @property
    def is_whole(self) -> bool:
        return not self._list_failures

    async def list_records(self, sessions: Iterable[SiteSession]) -> None:
        for session in sessions:
            async with aclosing(lister_of(session.site.kind)(session)) as pages:
                async for listed in pages:
                    if error := listed.error or self._add(listed.records, session):
                        cause = f"{error}. Without this sitemap, no ARC is counted as missing"
                        self._list_failures.append(_failure(session.site.shown(listed.url), cause))
                        if len(self._records) == MAX_PAGES:
                            return

    def _add(self, records: Iterable[Record], session: SiteSession) -> str | None:
        for record in records:
            url, earlier = record.url, self._records.get(record.url)
            if not earlier and len(self._records) == MAX_PAGES:
                return f"There are more than {MAX_PAGES:,} pages"
            if not earlier or (session.site.covers(url) and not earlier[1].site.covers(url)):
                self._records[url] = record, session
        return None

    async def submissions(self) -> AsyncGenerator[Found]:
        """Of two pages with one identifier, a harvest keeps the first. So that the same one wins
        in every pull, the page that an ARC came from goes before any other that claims it."""
        for failure in self._list_failures:
            yield failure
        unvisited, rivals = set(self._records), list[str]()
        for urls in (self._known.in_order_of_need(self._records), rivals):
            async with aclosing(self._visits(urls)) as visits:
                async for url, found in visits:
                    unvisited.discard(url)
                    if found and self._known.page_of.get(found.identifier or "") in unvisited:
                        rivals.append(url)
                    elif found:
                        yield found

    async def _visits(self, urls: list[str]) -> AsyncGenerator[tuple[str, Found | None]]:
        """A few at once, given back in order."""
        started = ((url, asyncio.create_task(self._visit(*self._records[url]))) for url in urls)
        running = deque(islice(started, _AT_ONCE))
        try:
            while running:
                url, visit = running[0]
                found = await visit
                running.popleft()
                running.extend(islice(started, 1))
                yield url, found
        finally:
            for _, visit in running:
                visit.cancel()
            await asyncio.gather(*(visit for _, visit in running), return_exceptions=True)

    async def _visit(self, record: Record, session: SiteSession) -> Found | None:
        arc = self._known.by_page.get(record.url)
        try:
            found = await _read(record, session, arc)
            if found is None and arc and arc.metadata.status == "ACTIVE":
                # Maintenance pages and login forms come with a 200, too.
                raise SourceError("It no longer describes a dataset")
        except GoneError:
            return None
        except SourceError as error:
            identifier = arc.identifier if arc else None
            return _failure(session.site.shown(record.url), str(error), identifier)
        self.without_dataset += found is None
        return found


async def _read(
    record: Record, session: SiteSession, arc: KnownArc | None, linked: str | None = None
) -> Found | None:
    """`linked` is the URL to which the record's page points for its description."""
    url, known_as = record.url, arc.identifier if arc else None
    document = await session.web.fetch(session.site, linked or url, arc.validators if arc else None)
    if document.not_modified:
        return Found(url, Submission(seen=known_as))
    document = replace(document, listed_as=url, is_linked=bool(linked))
    found = await session.parse(read, document, record.format, known_as)
    if found is None:
        return None
    if not isinstance(found, Signpost):
        return Found(url, Submission(found.utf8, source=source_of(url, document)), found.identifier)
    try:
        followed = await _read(record, session, arc, found.url)
        if followed is None and found.to_crate:
            raise SourceError("It is no RO-Crate")
    except SourceError as error:  # The page itself is not gone, whatever became of this.
        raise SourceError(f"It points to {session.site.shown(found.url)}: {error}") from None
    return followed


def _failure(url: str, cause: str, identifier: str | None = None) -> Found:
    """Without an identifier it puts the harvest in doubt: the page may be any ARC's new home."""
    return Found(url, Submission(failure=f"{url[:500]}: {cause}", identifier=identifier))
