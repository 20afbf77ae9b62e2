"""Private addresses, with a fake resolver. Nothing but the test's own website is connected to."""

import socket
from collections import defaultdict
from contextlib import aclosing

import pytest

from arcdock.sources.http.addresses import PublicResolver
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.records import SourceError
from arcdock.sources.site import Site
from tests.sources.website import redirect

# It is only ever an answer of the resolver.
PUBLIC = "100.128.0.1"


class FakeResolver:
    def __init__(self, **addresses):
        self.addresses = addresses

    async def resolve(self, host, port=0, family=0):
        plain = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [plain | {"host": one} for one in self.addresses[host.removesuffix(".test")]]


@pytest.mark.parametrize(
    "address",
    ["10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "::1", "fe80::1", "::ffff:10.0.0.1"],
)
async def test_a_name_with_any_private_address_is_refused(address):
    resolver = PublicResolver(FakeResolver(mixed=[PUBLIC, address], public=[PUBLIC]))
    assert len(await resolver.resolve("public.test")) == 1
    with pytest.raises(SourceError, match="private or link-local"):
        await resolver.resolve("mixed.test")


@pytest.mark.parametrize("name", ["files.test", "127.0.0.1"])
@pytest.mark.parametrize(
    ("own", "allow", "is_fetched"),
    [(PUBLIC, False, False), (PUBLIC, True, True), ("127.0.0.1", False, True)],
)
async def test_only_a_private_source_leads_to_a_private_address(
    website, name, own, allow, is_fetched
):
    website.pages["/a"] = "text"
    host = f"{name}:{website.server_port}"
    site = Site.of("https://source.test/sitemap.xml", [host], 1000, allow_private=allow)
    resolver = FakeResolver(source=[own], files=["127.0.0.1"])
    async with aclosing(PoliteWeb(defaultdict(Pace), Limits(60), resolver)) as web:
        if is_fetched:
            assert (await web.fetch(site, f"http://{host}/a")).body == b"text"
        else:
            with pytest.raises(SourceError, match="--allow-private"):
                await web.fetch(site, f"http://{host}/a")
            assert website.requests == []


async def test_a_redirect_to_a_private_address_is_refused(website, other_website, monkeypatch):
    """The first website counts as public until it has answered. Both are the test's own."""
    for module in ("addresses", "polite"):
        monkeypatch.setattr(
            f"arcdock.sources.http.{module}.is_private",
            lambda address: address == "127.0.0.1" and bool(website.requests),
        )
    host = f"files.test:{other_website.server_port}"
    website.pages["/a"] = redirect(f"http://{host}/b")
    site = Site.of(website.sitemap, [host], 1000, ignore_robots=True)
    resolver = FakeResolver(**{"127.0.0.1": ["127.0.0.1"], "files": ["127.0.0.1"]})
    async with aclosing(PoliteWeb(defaultdict(Pace), Limits(60), resolver)) as web:
        with pytest.raises(SourceError, match="--allow-private"):
            await web.fetch(site, f"{website.url}/a")
    assert website.statuses("/a") == [302]
    assert other_website.requests == []
