"""The methods that anyone may call."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from google.api.httpbody_pb2 import HttpBody

from arcdock.ingest.public.model.oai import resumed_in
from arcdock.ingest.public.model.site import CrowdedError, Site, not_found
from arcdock.ingest.public.use_cases.browsing import Browsing
from arcdock.ingest.public.use_cases.catalogs import PublicCatalogs
from arcdock.ingest.public.use_cases.harvesting import Harvesting
from arcdock.ingest.public.use_cases.throttle import Throttle
from arcdock.ingest.public.views import crawling, html, landing, listing, oai, signposting
from arcdock.kernel.errors import NotFoundError
from arcdock.kernel.rdis import Rdi
from arcdock.outputs import catalog, dcat_ap
from arcdock.rpc.bodies import JSON
from arcdock.rpc.calls import Call, etag_of
from arcdock.v1 import public_pb2 as pb

_HEADERS = {
    # A cache must ask each time, so that what is erased or no longer public is gone at once.
    "cache-control": "no-cache",
    "content-security-policy": html.POLICY,
}
_CROWDED = HttpBody(content_type=JSON, data=b'{"detail":"Too many requests. Slow down."}')
_XML = "application/xml"
# Most harvesters give up at a 429. So once a list is long, its pages come slowly enough for one
# harvester to stay within the gateway's default rate.
_LONG_LIST, _PAGE_SECONDS = 10_000, 0.04


@dataclass
class PublicRpc:
    # None without ARCDOCK_PUBLIC_URL.
    _configured: Site | None
    _browsing: Browsing
    _harvesting: Harvesting
    _catalogs: PublicCatalogs
    _throttle: Throttle

    async def GetPublicArc(self, call: Call, request: pb.GetPublicArcRequest) -> HttpBody:
        return await self._in_turn(call, partial(self._arc, call, request.arc_id))

    async def GetPublicRdi(
        self, call: Call, request: pb.GetPublicRdiRequest
    ) -> AsyncIterator[HttpBody]:
        name, _, suffix = request.rdi.rpartition(".")
        if rdi := self._browsing.rdi(request.rdi):  # A name may have dots of its own.
            suffix = ""
        elif suffix not in ("json", "ttl") or not (rdi := self._browsing.rdi(name)):
            raise not_found()
        if suffix != "json":
            yield await self._in_turn(call, partial(self._list, call, rdi, suffix, request.after))
            return
        yield await self._in_turn(call, partial(self._begin_catalog, call, rdi))
        if not call.status:
            async for piece in self._catalogs.rest(rdi):
                yield HttpBody(content_type=JSON, data=piece)

    async def AnswerOaiPmh(self, call: Call, request: pb.OaiPmhRequest) -> HttpBody:
        resumed = resumed_in(request.form)
        if resumed and resumed.given >= _LONG_LIST:
            await asyncio.sleep(_PAGE_SECONDS)
        not_before = resumed.shown_at if resumed else 0
        return await self._in_turn(call, partial(self._oai, call, request.form, not_before))

    async def GetSitemap(self, call: Call, request: pb.GetSitemapRequest) -> HttpBody:
        return await self._in_turn(call, partial(self._sitemap, request.part))

    async def GetRobots(self, call: Call, request: pb.GetRobotsRequest) -> HttpBody:
        call.reply_headers |= _HEADERS
        return HttpBody(content_type="text/plain; charset=utf-8", data=crawling.robots(self._site))

    @property
    def _site(self) -> Site:
        if self._configured is None:
            raise NotFoundError("Nothing is public here, because ARCDOCK_PUBLIC_URL is not set.")
        return self._configured

    async def _in_turn(
        self, call: Call, reply: Callable[[Site], Awaitable[tuple[str, bytes]]]
    ) -> HttpBody:
        call.reply_headers |= _HEADERS
        try:
            async with self._throttle.turn():
                content_type, data = await reply(self._site)
        except CrowdedError:
            call.status, call.reply_headers["retry-after"] = 429, "2"
            return _CROWDED
        return HttpBody(content_type=content_type, data=data)

    async def _arc(self, call: Call, name: str, site: Site) -> tuple[str, bytes]:
        arc_id, dot, suffix = name.partition(".")
        found = await self._browsing.landing(arc_id)
        if (dataset := found.dataset) is None:
            call.status = 410
            return html.MEDIA_TYPE, landing.tombstone(site, found.rdi)
        if suffix == "json":
            return catalog.MEDIA_TYPE, landing.description(site, found, dataset)
        if suffix == "xml" and found.datacite:
            return signposting.DATACITE_TYPE, found.datacite
        if dot:
            raise not_found()
        posts = signposting.signposts(dataset, site.arc(arc_id), has_datacite=bool(found.datacite))
        call.reply_headers["link"] = signposting.link_header(posts)
        return html.MEDIA_TYPE, landing.page(site, found, dataset, posts)

    async def _list(
        self, call: Call, rdi: Rdi, suffix: str, after: str, site: Site
    ) -> tuple[str, bytes]:
        page = await self._browsing.page(rdi, after)
        data = listing.turtle(site, page) if suffix else listing.page(site, page)
        call.tag(etag_of(data))  # The binding does so only for unstreamed replies.
        return f"{dcat_ap.MEDIA_TYPE}; charset=utf-8" if suffix else html.MEDIA_TYPE, data

    async def _begin_catalog(self, call: Call, rdi: Rdi, _: Site) -> tuple[str, bytes]:
        etag, beginning = await self._catalogs.begin(rdi)
        call.tag(etag)
        return JSON, beginning

    async def _oai(self, call: Call, form: str, not_before: int, site: Site) -> tuple[str, bytes]:
        visit = await self._harvesting.visit(not_before)
        remainder = await oai.remainder(site, visit, form)
        # The ETag ignores the responseDate: a harvester that keeps an earlier one misses nothing.
        call.reply_headers["etag"] = f"W/{etag_of(remainder)}"
        return oai.MEDIA_TYPE, oai.beginning(visit.time) + remainder

    async def _sitemap(self, part: int, site: Site) -> tuple[str, bytes]:
        parts = await self._browsing.sitemap_parts()
        if part > parts:
            raise not_found()
        if parts > 1 and not part:
            return _XML, crawling.sitemap_index(site, parts)
        return _XML, crawling.sitemap(site, self._browsing.sitemap(part or 1))
