"""The crawler against real websites on loopback."""

import gzip
import json
import os
import time
from contextlib import closing
from email.utils import formatdate
from functools import partial
from itertools import pairwise

import pytest

from arcdock.sources.formats import page
from arcdock.sources.identity import known
from arcdock.sources.protocols import web as sitemaps
from arcdock.sources.pull import listing
from arcdock.sources.pull.sandbox import Sandbox
from arcdock.sources.records import Document, SourceError
from arcdock.sources.site import Site
from tests.sources.pulling import Puller
from tests.sources.shapes import arc, html, simple
from tests.sources.website import NAMESPACE, Answer, index, redirect, urlset


@pytest.fixture
def pull(website):
    website.pages |= {"/a": html(simple("a")), "/b": html(simple("b"))}
    website.list("/a", "/b")
    return Puller(website)


async def test_a_page_that_answers_304_is_seen_and_an_edited_one_is_read(pull, website):
    assert (await pull()).crates == ["a", "b"]
    website.pages["/b"] = html(simple("b", name="Edited"))
    await pull()
    assert (pull.seen, pull.crates, website.statuses("/a")) == (["a"], ["b"], [304])


async def test_a_new_mapping_reads_every_page_again(pull, monkeypatch):
    await pull()
    monkeypatch.setattr(known, "MAPPING_VERSION", known.MAPPING_VERSION + 1)
    assert (await pull()).crates == ["a", "b"]
    assert (await pull()).seen == ["a", "b"]


async def test_a_304_that_nobody_asked_for_is_an_error(pull, website):
    website.pages["/a"] = Answer(status=304)
    assert (await pull()).failed(None, "304")


async def test_last_modified_counts_only_once_its_second_is_over(pull, website):
    for path, age in (("/a", 3600), ("/b", -60)):
        changed = {"Last-Modified": formatdate(time.time() - age, usegmt=True)}
        website.pages[path] = Answer(website.pages[path], headers=changed, tagged=False)
    await pull()
    await pull()
    assert [r.path for r in website.requests if "If-Modified-Since" in r.headers] == ["/a"]


async def test_the_validators_of_a_redirect_belong_to_its_target(pull, website):
    same = {"ETag": '"1"'}

    def version(name):
        return lambda request: Answer(
            "" if "If-None-Match" in request.headers else html(simple(name, name=name)),
            304 if "If-None-Match" in request.headers else 200,
            same,
        )

    website.pages |= {"/a": redirect("/v1"), "/v1": version("a1"), "/v2": version("a2")}
    await pull()
    assert (await pull()).seen == ["a1", "b"]
    website.pages["/a"] = redirect("/v2")
    assert (await pull()).crates == ["a2"]
    assert (await pull()).seen == ["b", "a2"]


async def test_a_signposted_crate_is_checked_though_its_page_never_changes(pull, website):
    link = {"Link": '</c/ro-crate-metadata.json>; rel="describedby"'}
    website.pages["/a"] = Answer(html(simple("not this")), headers=link)
    website.pages["/c/ro-crate-metadata.json"] = json.dumps(arc("c"))
    assert (await pull()).crates == ["c", "b"]
    assert (await pull()).seen == ["c", "b"]
    website.pages["/c/ro-crate-metadata.json"] = json.dumps(arc("c", name="Edited"))
    assert (await pull()).crates == ["c"]
    website.pages["/c/ro-crate-metadata.json"] = Answer(status=410)
    assert (await pull()).failed("c", "ro-crate-metadata.json: It answered 410")


async def test_a_page_without_a_dataset_may_point_to_its_json_ld(pull, website):
    website.pages["/a"] = html(head='<link rel="describedby" type="application/ld+json" href="/j">')
    website.pages["/j"] = json.dumps(simple("j"))
    assert (await pull()).crates == ["j", "b"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(status=404), "404 Not Found"),
        (Answer(status=403), "403"),
        (Answer(status=500), "500"),
        (Answer(status=204), "204"),
        (html(), "no longer describes a dataset"),
        (html('{"@type": "Dataset", '), "malformed"),
        (redirect("/a"), "redirects more than 5 times"),
        (redirect("file:///nothing"), "not among the source's hosts"),
        (redirect("http://["), "not valid"),
        (Answer("short", headers={"Content-Length": 99, "Connection": "close"}), "broke off"),
        (gzip.compress(html(simple("a")).encode())[:-20], "cut off"),
        (" " * 100_001, "larger than the limit"),
        (lambda _: time.sleep(6) or "late", "in time"),
    ],
    ids=range(13),
)
async def test_a_known_page_that_fails_is_an_error_of_its_arc(pull, website, answer, cause):
    await pull()
    website.pages["/a"] = answer
    await pull(body_bytes=100_000, request_seconds=1 if callable(answer) else 30)
    assert pull.failed("a", cause)
    assert pull.seen == ["b"]


async def test_pages_that_are_gone_or_hold_no_dataset_are_passed_over(pull, website):
    await pull()
    report = Answer(b"%PDF" * 50_000, headers={"Content-Type": "application/pdf"})
    website.pages |= {"/a": Answer(status=410), "/about": html(), "/report": report}
    website.list("/a", "/b", "/about", "/report")
    await pull(body_bytes=100_000)
    assert (pull.crates, pull.seen, pull.failures) == ([], ["b"], [])
    assert pull.summary.without_dataset == 2


async def test_excluded_pages_are_not_asked_for(pull, website):
    await pull(Site.of(website.sitemap, rate=1000, exclude=["*/a"]))
    assert (pull.crates, website.statuses("/a")) == (["b"], [])


async def test_a_page_listed_twice_or_by_two_sources_is_fetched_once(pull, website, other_website):
    website.list("/a", "/a#files", "/b")
    other_website.list(f"{website.url}/a")
    await pull(Site.of(other_website.sitemap, rate=1000), Site.of(website.sitemap, rate=1000))
    assert (pull.crates, pull.failures, website.statuses("/a")) == (["a", "b"], [], [200])


async def test_a_crate_with_another_pages_identifier_always_goes_second(pull, website):
    await pull()
    website.pages["/rival"] = json.dumps(arc("a", name="Another"))
    website.list("/rival", "/a")
    await pull()
    assert (pull.seen, pull.crates) == (["a"], ["a"])
    assert pull.arcs["a"].source.url == f"{website.url}/a"
    website.list("/rival")
    assert (await pull()).arcs["a"].source.url == f"{website.url}/rival"


async def test_other_ports_are_left_alone_unless_listed(pull, website, other_website):
    other_website.pages |= {"/c": html(simple("c")), "/d": html(simple("d"))}
    signpost = {"Link": f"<{other_website.url}/ro-crate-metadata.json>; rel=describedby"}
    other_website.pages["/ro-crate-metadata.json"] = json.dumps(arc("e"))
    website.pages |= {"/a": redirect(f"{other_website.url}/c"), "/b": Answer(headers=signpost)}
    website.list("/a", "/b", f"{other_website.url}/d")
    await pull()
    assert ["not among the source's hosts" in text for _, text in pull.failures] == [True] * 3
    assert other_website.requests == []

    with_login = website.sitemap.replace("://", "://user:secret@")
    assert (await pull(Site.of(with_login, [other_website.host], 1000))).crates == ["c", "e", "d"]
    assert all("Authorization" in request.headers for request in website.requests)
    assert not any("Authorization" in request.headers for request in other_website.requests)


def test_a_sites_own_host_is_allowed_on_the_usual_ports_only():
    site = Site.of("http://Böden.example/sitemap.xml", ["files.example:8443"])
    assert site.allows("https", "xn--bden-5qa.example", 443)
    assert site.allows("https", "files.example", 8443)
    assert not site.allows("http", "xn--bden-5qa.example", 8080)
    assert not site.allows("https", "files.example", 443)
    assert not site.allows("ftp", "xn--bden-5qa.example", 80)


async def test_no_error_quotes_the_sitemaps_password_or_key(pull, website):
    website.pages["/s?key=secret"] = index([f"{website.url}/child?page=2&key=secret"])
    await pull(Site.of(f"http://user:secret@{website.host}/s?key=secret", rate=1000))
    assert pull.failed(None, f"{website.url}/child?page=2: It answered 404")
    assert "secret" not in str(pull.failures)


async def test_robots_txt_is_obeyed_also_after_a_redirect(pull, website):
    await pull()
    website.pages["/robots.txt"] = "\ufeffUser-agent: arcdock\nDisallow: /a\n"
    website.pages["/b"] = redirect("/a")
    await pull()
    assert [name for name, text in pull.failures if "robots.txt forbids it" in text] == ["a", "b"]
    assert (website.statuses("/a"), website.statuses("/robots.txt")) == ([], [200])


async def test_nothing_is_fetched_while_robots_txt_fails(pull, website):
    website.pages["/robots.txt"] = Answer(status=503)
    assert not (await pull()).summary.is_whole
    assert {request.path for request in website.requests} == {"/robots.txt"}


@pytest.mark.parametrize(("rate", "robots"), [(10, ""), (1000, "User-agent: *\nCrawl-delay: 0.1")])
async def test_requests_keep_their_distance(pull, website, rate, robots):
    website.pages["/robots.txt"] = robots
    began = time.monotonic()
    await pull(Site.of(website.sitemap, rate=rate))
    assert [request.at - began >= 0.1 * n for n, request in enumerate(website.requests)] == [
        True
    ] * 4


async def test_retry_after_is_waited_for(pull, website):
    answers = iter([Answer(status=429, headers={"Retry-After": "1"}), website.pages["/a"]])
    website.pages["/a"] = lambda _: next(answers)
    assert (await pull()).crates == ["a", "b"]
    [(first, second)] = pairwise(r.at for r in website.requests if r.path == "/a")
    assert second - first >= 1


async def test_a_host_that_asks_for_a_long_pause_is_left_alone(pull, website):
    later = formatdate(time.time() + 7200, usegmt=True)
    website.pages["/sitemap.xml"] = Answer(status=503, headers={"Retry-After": later})
    assert (await pull()).failed(None, "asks for a pause")
    assert website.statuses("/sitemap.xml") == [503]


async def test_new_pages_go_first_and_then_those_longest_unseen(pull, website):
    await pull()
    website.pages |= {f"/{name}": html(simple(name, name="Edited")) for name in "abc"}
    website.list("/b", "/a", "/c")
    await pull(Site.of(website.sitemap, rate=4))
    assert [request.path for request in website.requests[2:]] == ["/c", "/a", "/b"]


async def test_a_page_for_which_no_time_is_left_is_an_error(pull, website, other_website):
    other_website.pages["/c"] = html(simple("c"))
    website.list(f"{other_website.url}/c")
    site = Site.of(website.sitemap, [other_website.host], 1000)
    await pull(site)
    other_website.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 100"
    assert (await pull(site, pull_seconds=60)).failed("c", "out of time")


@pytest.mark.parametrize(
    "form",
    [
        lambda text, _: gzip.compress(text.encode()),
        lambda text, _: Answer(
            gzip.compress(gzip.compress(text.encode())), headers={"Content-Encoding": "gzip"}
        ),
        lambda text, _: "\ufeff\n  " + text,
        lambda text, _: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text, _: text.replace("&amp;", "&"),
        lambda text, _: text.replace(NAMESPACE, "").replace("<loc>", "<loc>\n <!-- x --> "),
        lambda text, _: text.replace("<url>", '<url><image xmlns="i"><loc>/i.png</loc></image>'),
        lambda _, url: f"<urlset><url><loc><![CDATA[{url}]]></loc></url></urlset>",
        lambda _, url: f"{url}\r\n\r\n",
        lambda _, url: urlset(["/c?x=1&y=ö"]),
    ],
)
async def test_sitemaps_are_read_as_they_are_really_written(pull, website, form):
    url = f"{website.url}/c?x=1&y=ö"
    website.pages |= {
        "/sitemap.xml": form(urlset([url]), url),
        "/c?x=1&y=%C3%B6": html(simple("c")),
    }
    await pull()
    assert (pull.arcs["c"].source.url, pull.crates, pull.failures) == (url, ["c"], [])


ENTITY = '<!DOCTYPE urlset [<!ENTITY a "/b">]><urlset><url><loc>&a;</loc></url></urlset>'


@pytest.mark.parametrize(
    ("child", "cause"),
    [
        (Answer(status=410), "410"),
        ("", "no sitemap or feed"),
        (urlset(["/b", "/c"])[:-30], "not a well-formed sitemap"),
        (html(), "no sitemap or feed"),
        (ENTITY, "DOCTYPE"),
        (index(["/b"]).replace("sitemap>", "url>"), "holds a <url>"),
        (gzip.compress(b" " * (1 << 20)) * 2000, "larger than the limit of 64 MiB"),
    ],
    ids=range(7),
)
async def test_one_bad_sitemap_makes_the_listing_incomplete(pull, website, child, cause):
    website.pages |= {"/sitemap.xml": index(["/bad", "/good"]), "/good": urlset(["/a"])}
    website.pages["/bad"] = child
    await pull()
    assert pull.failed(None, cause)
    assert (pull.summary.is_whole, pull.crates) == (False, ["a"])


async def test_indexes_may_loop_but_not_nest_without_end(pull, website):
    website.pages |= {"/sitemap.xml": index(["/sitemap.xml", "/1"]), "/1": urlset(["/a"])}
    assert (await pull()).summary.is_whole
    website.pages |= {f"/{n}": index([f"/{n + 1}"]) for n in range(1, 9)}
    assert (await pull()).failed(None, "nested more than 4 deep")


@pytest.mark.parametrize("limit", [(listing, "MAX_RECORDS"), (sitemaps, "MAX_SITEMAPS")])
async def test_a_listing_cut_by_a_limit_is_incomplete(pull, website, monkeypatch, limit):
    website.pages |= {"/1": website.pages["/sitemap.xml"], "/sitemap.xml": index(["/1"])}
    monkeypatch.setattr(*limit, 1)
    assert (await pull()).failed(None, "more than 1 ")
    assert not pull.summary.is_whole


async def test_the_sandbox_outlives_a_bad_page():
    with closing(Sandbox()) as sandbox:
        with pytest.raises(SourceError, match="nested too deeply"):
            await sandbox.run(partial(page.read, Document("", b"[" * 200_000)))
        with pytest.raises(SourceError, match="crashes"):
            await sandbox.run(os.abort)
        [crate] = await sandbox.run(partial(page.read, Document("", json.dumps(arc("a")).encode())))
        assert crate.identifier == "a"
