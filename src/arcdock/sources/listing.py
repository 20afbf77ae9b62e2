"""Follows sitemaps and their indexes to the pages that they list."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from arcdock.harvest.pull.ports import Reader, Web
from arcdock.sources.pages import PageError
from arcdock.sources.site import Site

MAX_PAGES = 500_000
MAX_SITEMAPS = 5_000
MAX_DEPTH = 4


@dataclass
class Listing:
    # Each page once, with the sources that list it.
    pages: dict[str, tuple[Site, ...]] = field(default_factory=dict)
    # The URL and the cause of each sitemap that was not read to its end.
    failures: list[tuple[str, str]] = field(default_factory=list)
    # Counted as the pages are visited.
    without_dataset: int = 0

    @property
    def is_whole(self) -> bool:
        """Only then does a page's absence mean that its ARC is gone."""
        return not self.failures


async def list_pages(sites: Iterable[Site], web: Web, reader: Reader) -> Listing:
    listing = Listing()
    for site in sites:
        waiting, met = deque([(site.sitemap, 1)]), {site.sitemap}
        while waiting:
            url, depth = waiting.popleft()
            try:
                sitemap = await reader.sitemap(await web.fetch(site, url, any_type=True))
                listed = [one for one in sitemap.urls if not site.excludes(one)]
                if not sitemap.is_index:
                    _add_pages(listing, site, listed)
                    continue
                for child in (one for one in listed if one not in met):
                    if depth == MAX_DEPTH:
                        raise PageError(f"Sitemaps are nested more than {MAX_DEPTH} deep")
                    if len(met) == MAX_SITEMAPS:
                        raise PageError(f"There are more than {MAX_SITEMAPS:,} sitemaps")
                    met.add(child)
                    waiting.append((child, depth + 1))
            except PageError as error:
                cause = f"{error}. Without this sitemap, no ARC is counted as missing"
                listing.failures.append((site.shown(url), cause))
                if len(listing.pages) == MAX_PAGES:
                    return listing
    return listing


def _add_pages(listing: Listing, site: Site, urls: list[str]) -> None:
    alone = (site,)
    for url in urls:
        sites = listing.pages.get(url)
        if sites is None and len(listing.pages) == MAX_PAGES:
            raise PageError(f"There are more than {MAX_PAGES:,} pages")
        if sites is None or site not in sites:
            listing.pages[url] = (*sites, site) if sites else alone
