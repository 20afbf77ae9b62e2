"""The sitemap's parts, and the turns that public requests take."""

import asyncio
import itertools
from types import SimpleNamespace

import pytest
from lxml import etree

from arcdock.ingest.public.model.site import CrowdedError, Site
from arcdock.ingest.public.rpc import PublicRpc
from arcdock.ingest.public.use_cases import throttle
from arcdock.ingest.public.use_cases.browsing import Browsing
from arcdock.kernel.rdis import KnownRdis
from arcdock.v1.public_pb2 import GetSitemapRequest


class Arcs:
    def __init__(self, count):
        self._days = [(str(number), "2030-01-01") for number in range(count)]

    async def refresh(self):
        pass

    def count(self, rdis):
        return len(self._days)

    def days(self, rdis, skip, limit):
        return self._days[skip : skip + limit]


@pytest.mark.parametrize(("count", "sizes"), [(50_000, [50_000, 50_000]), (50_001, [2, 50_000, 1])])
async def test_the_sitemap_is_split_at_50000_addresses(count, sizes):
    browsing = Browsing(KnownRdis(), Arcs(count), None)
    rpc = PublicRpc(Site("https://a.example", ""), browsing, None, None, throttle.Throttle(int))
    call = SimpleNamespace(reply_headers={})
    files = [await rpc.GetSitemap(call, GetSitemapRequest(part=n)) for n in range(len(sizes))]
    roots = [etree.fromstring(file.data) for file in files]
    assert list(map(len, roots)) == sizes
    if count > 50_000:
        assert roots[0].tag.endswith("}sitemapindex")
        assert roots[0][1][0].text == "https://a.example/sitemap.xml?part=2"


@pytest.mark.parametrize(("writes", "rests"), [(itertools.count().__next__, 3), (int, 0)])
async def test_requests_rest_only_while_arcs_are_written(monkeypatch, writes, rests):
    clock = SimpleNamespace(now=0, rests=[])

    async def sleep(seconds):
        clock.rests.append(seconds)
        clock.now += seconds

    monkeypatch.setattr(throttle, "monotonic", lambda: clock.now)
    monkeypatch.setattr(throttle, "asyncio", SimpleNamespace(sleep=sleep, Lock=asyncio.Lock))
    limited = throttle.Throttle(writes)
    for _ in range(5):
        async with limited.turn():
            clock.now += 0.125
    assert clock.rests == [9 * 0.125] * rests


async def test_requests_past_the_queue_are_refused():
    limited = throttle.Throttle(int)

    async def ask():
        async with limited.turn():
            await asyncio.sleep(0)

    outcomes = await asyncio.gather(*(ask() for _ in range(40)), return_exceptions=True)
    assert [type(one) for one in outcomes if one] == [CrowdedError] * 8
