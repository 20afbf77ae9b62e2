"""Pages whose scripts write their metadata, in a real Chromium. All servers are the tests' own."""

import asyncio
import json
from collections import defaultdict
from contextlib import aclosing, suppress
from itertools import pairwise

import psutil
import pytest

from arcdock.sources.fallbacks.browser import Browser, PageLimits
from arcdock.sources.fallbacks.extras import chromium
from arcdock.sources.http.pace import Pace
from arcdock.sources.http.polite import Limits, PoliteWeb
from arcdock.sources.records import Document, SourceError
from arcdock.sources.site import Site
from tests.sources.pulling import Puller
from tests.sources.test_addresses import PUBLIC, FakeResolver
from tests.sources.website import Answer, redirect

pytestmark = pytest.mark.skipif(not chromium(), reason="chromium is not on PATH")

APP = """fetch('/api' + location.pathname).then(reply => reply.text()).then(text => {
  const script = document.createElement('script');
  script.type = 'application/ld+json';
  script.text = text;
  document.head.append(script);
})"""
SHELL = '<html><script src="/app.js"></script><body></body></html>'


def dataset(name, key):
    return json.dumps({"@type": "Dataset", "name": name, "identifier": key})


def script(text):
    return Answer(text, headers={"Content-Type": "text/javascript"})


def page(url, code):
    return Document(url, f"<html><body><script>{code}</script>".encode(), "text/html")


def polite(resolver=None):
    return PoliteWeb(
        defaultdict(Pace), Limits(120, first_retry_seconds=0, body_bytes=1 << 20), resolver
    )


async def test_a_page_is_rendered_only_if_asked_and_follows_its_data(website):
    plain = f'<script type="application/ld+json">{dataset("Plain", "c")}</script>{SHELL}'
    website.pages |= {"/a": SHELL, "/b": SHELL, "/c": plain, "/app.js": script(APP)}
    website.pages |= {"/api/a": dataset("Moths", "a"), "/api/b": dataset("Bees", "b")}
    website.list("/a", "/b", "/c")
    puller, site = Puller(website), Site.of(website.sitemap, rate=1000, browser=True)

    assert (await puller()).titles() == {"c": "Plain"}
    assert (await puller(site)).titles() == {"a": "Moths", "b": "Bees", "c": "Plain"}
    assert website.statuses("/a") == website.statuses("/app.js") == [200]
    assert website.statuses("/api/c") == []

    website.pages |= {"/api/a": dataset("Night moths", "a"), "/api/b": Answer(status=503)}
    assert (await puller(site)).titles() == {"a": "Night moths", "b": "Bees", "c": "Plain"}
    assert puller.failed("b", "/api/b: It answered 503")


async def test_each_request_of_a_page_obeys_the_crawlers_rules(website, other_website):
    other = other_website.url
    website.pages |= {"/robots.txt": "User-agent: *\nDisallow: /secret", "/away": redirect(other)}
    website.pages |= {f"/{number}": "text" for number in range(3)}
    code = f"""
      for (const url of ['/0', '/1', '/2', '/secret', '/away', '{other}/fetch']) fetch(url);
      fetch('/post', {{method: 'POST'}});
      new WebSocket('ws://{other_website.host}/socket');
      new WebSocket('ws://{website.host}/socket');
      const program = new Blob(["fetch('{other}/worker')"], {{type: 'text/javascript'}});
      new Worker(URL.createObjectURL(program));
      new SharedWorker(URL.createObjectURL(program));
      navigator.sendBeacon('{other}/beacon');
      document.write(`<img src="/image"><video src="/video"></video><iframe src="{other}/frame">
        </iframe><link rel="prefetch" href="{other}/next"><link rel="stylesheet" href="/style">
        <style>@font-face {{font-family: f; src: url(/font)}} * {{font-family: f}}</style>text`);"""
    site = Site.of(website.sitemap, rate=10)
    async with aclosing(polite()) as web, aclosing(Browser(web, PageLimits())) as browser:
        _, refusals = await browser.render(site, page(f"{website.url}/a", code))

    assert other_website.requests == []
    requests = website.requests
    assert sorted(one.path for one in requests) == ["/0", "/1", "/2", "/away", "/robots.txt"]
    assert all(one.headers["User-Agent"].startswith("arcdock/") for one in requests)
    assert sum(b.at - a.at for a, b in pairwise(requests)) > 0.3
    for cause in ("robots.txt forbids", "redirects to", "not among the source's hosts", "POST"):
        assert cause in " ".join(refusals)


async def test_a_public_page_cannot_reach_a_private_address(website):
    host = f"files.test:{website.server_port}"
    site = Site.of("http://source.test/", [host], ignore_robots=True)
    resolver = FakeResolver(source=[PUBLIC], files=["127.0.0.1"])
    async with (
        aclosing(polite(resolver)) as web,
        aclosing(Browser(web, PageLimits(quiet_seconds=0.5))) as browser,
    ):
        shown = page(
            "http://source.test/a", f"document.write('<script src=//{host}/a><' + '/script>')"
        )
        _, [refusal] = await browser.render(site, shown)
    assert "private or link-local" in refusal
    assert website.requests == []


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("for (;;);", {"seconds": 4}, "does not come to rest in 4 s"),
        (
            "const all = new Uint8Array(4e8).fill(1); for (;;) all[0]++",
            {"memory_mb": 350},
            "350 MiB",
        ),
        ("for (let n = 0; n < 9; n++) fetch('/' + n)", {"requests": 5}, "more than 5 requests"),
        ("fetch('/large')", {}, "larger than the limit of 1 MiB"),
        ("fetch('/crash')", {}, "crashed"),
    ],
    ids=["time", "memory", "requests", "size", "crash"],
)
async def test_a_page_past_a_limit_costs_that_page_alone(website, code, limits, cause):
    before = set(psutil.Process().children(recursive=True))

    def crash(_):
        for process in set(psutil.Process().children(recursive=True)) - before:
            with suppress(psutil.Error):
                if "--type=renderer" in " ".join(process.cmdline()):
                    process.kill()
        return "done"

    website.pages |= {"/large": "x" * (2 << 20), "/crash": crash}
    site, url = Site.of(website.sitemap, rate=1000), f"{website.url}/a"
    limits = PageLimits(quiet_seconds=0.3, **limits)
    async with aclosing(polite()) as web, aclosing(Browser(web, limits)) as browser:
        bad, (good, _) = await asyncio.gather(
            browser.render(site, page(url, code)),
            browser.render(site, page(url, "document.write(6 * 7)")),
            return_exceptions=True,
        )
    assert isinstance(bad, SourceError)
    assert cause in str(bad)
    assert b">42<" in good.body
