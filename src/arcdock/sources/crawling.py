"""Turns an RDI's pages into the submissions of one harvest."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from itertools import islice
from typing import NamedTuple

from arcdock.harvest.pull.ports import Reader, Web
from arcdock.kernel.submission import Submission
from arcdock.sources.known import Known, KnownArc, source_of
from arcdock.sources.listing import Listing, list_pages
from arcdock.sources.pages import Crate, GoneError, Page, PageError, Reply, Signpost
from arcdock.sources.site import Site

_AT_ONCE = 4


class Found(NamedTuple):
    url: str
    submission: Submission
    # That of the crate, if there is one.
    identifier: str | None = None


class Crawler:
    def __init__(self, web: Web, reader: Reader) -> None:
        self._web = web
        self._reader = reader

    async def list_pages(self, sites: Sequence[Site]) -> Listing:
        return await list_pages(sites, self._web, self._reader)

    async def crawl(self, listing: Listing, known: Known) -> AsyncGenerator[Found]:
        """Of two pages with one identifier, a harvest keeps the first. So that the same one wins
        in every pull, the page that an ARC came from goes before any other that claims it."""
        for url, cause in listing.failures:
            yield _failure(url, cause, None)
        unvisited, rivals = set(listing.pages), list[str]()
        for urls in (known.in_order_of_need(listing.pages), rivals):
            async with aclosing(self._visits(listing, known, urls)) as visits:
                async for url, found in visits:
                    unvisited.discard(url)
                    if found and known.page_of.get(found.identifier or "") in unvisited:
                        rivals.append(url)
                    elif found:
                        yield found

    async def _visits(
        self, listing: Listing, known: Known, urls: list[str]
    ) -> AsyncGenerator[tuple[str, Found | None]]:
        """A few at once, given back in order."""
        started = (
            (url, asyncio.create_task(self._visit(listing, url, known.by_page.get(url))))
            for url in urls
        )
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

    async def _visit(self, listing: Listing, url: str, arc: KnownArc | None) -> Found | None:
        sites = listing.pages[url]
        site = next((site for site in sites if site.covers(url)), sites[0])
        try:
            found = await self._read(site, url, arc)
            if found is None and arc and arc.active:
                # Maintenance pages and login forms come with a 200, too.
                raise PageError("It no longer describes a dataset")
        except GoneError:
            return None
        except PageError as error:
            return _failure(site.shown(url), str(error), arc)
        listing.without_dataset += found is None
        return found

    async def _read(self, site: Site, url: str, arc: KnownArc | None) -> Found | None:
        validators, known_as = (arc.validators, arc.identifier) if arc else (None, None)
        reply = await self._web.fetch(site, url, validators)
        if reply.not_modified:
            return Found(url, Submission(seen=known_as))
        finding = await self._reader.page(Page(reply, url, known_as))
        if not isinstance(finding, Signpost):
            return _crate(url, finding, reply) if finding else None
        try:
            reply = await self._web.fetch(site, finding.url, validators)
            if reply.not_modified:
                return Found(url, Submission(seen=known_as))
            linked = await self._reader.page(Page(reply, url, known_as, follow_signposts=False))
            if linked is None and finding.to_crate:
                raise PageError("It is no RO-Crate")
        except PageError as error:  # The page itself is not gone, whatever became of this.
            raise PageError(f"It points to {site.shown(finding.url)}: {error}") from None
        return _crate(url, linked, reply) if isinstance(linked, Crate) else None


def _crate(url: str, crate: Crate, reply: Reply) -> Found:
    return Found(url, Submission(crate.utf8, source=source_of(url, reply)), crate.identifier)


def _failure(url: str, cause: str, arc: KnownArc | None) -> Found:
    """Without an identifier it puts the harvest in doubt: the page may be any ARC's new home."""
    identifier = arc.identifier if arc else None
    return Found(url, Submission(failure=f"{url[:500]}: {cause}", identifier=identifier))
