"""The lists and pages that websites really have, broken ones included."""

import json

import pytest

from arcdock.sources.site import Site
from tests.sources.pulling import Puller, root_of
from tests.sources.shapes import arc, html, simple
from tests.sources.website import Answer, redirect, urlset

A, B = simple("a", name="Soil cores"), simple("b", name="Oat yields")
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>'
WALL = "<!doctype html><html><head><title>Checking your browser</title></head></html>"


@pytest.fixture
def pull(website):
    website.pages |= {"/a": html(A), "/b": html(B)}
    website.list("/a")
    return Puller(website)


@pytest.mark.parametrize(
    "listing",
    [
        "User-agent: *\nDisallow:\nSitemap: s.xml",
        "# Rules\n\nsitemap:/s.xml # all\r\n",
        urlset(["a", "b"]).replace("</loc>", "</loc><note>B&ouml;den &foo; & Co</note>"),
        urlset(["a", "b"]).replace("</loc>", "</loc><note>\x01</note>") + "<b>Warning</b>",
        urlset(["a", "b"]).replace("</loc>", "</loc><note>ö</note>").encode("latin-1"),
        '<rss version="2.0"><channel><link>/</link><item><link>a</link></item>'
        '<fh:complete xmlns:fh="http://purl.org/syndication/history/1.0"/>'
        "<item><guid>b</guid></item></channel></rss>",
        '<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/"><channel><link>/</link>'
        "<totalResults>2</totalResults></channel>"
        "<item><link>a</link></item><item><link>b</link></item></r:RDF>",
        ATOM.format(
            '<link rel="next" href="/next"/>'
            '<entry><link rel="enclosure" href="a.zip"/><link href="a"/></entry>'
        ),
        json.dumps([A, B]),
        json.dumps([A, B]).encode("utf-16"),
        json.dumps([A, B]).replace("}]", "},]"),
        json.dumps([arc("a"), arc("b")]),
        json.dumps({"@context": "https://schema.org", "@graph": [A, B]}),
        json.dumps({"@type": "DataCatalog", "dataset": [A | {"isBasedOn": simple("c")}, B]}),
        json.dumps({"results": [A, B]}),
        html({"@type": "ItemList", "itemListElement": [{"item": A}, {"item": B}]}),
        html(A, B),
        '<html><head><link rel="sitemap" type="application/xml" href="s.xml"></head><p>Welcome',
        '<link rel="sitemap" href="/elsewhere.xml">' + html(A, B),
    ],
    ids=range(19),
)
async def test_each_kind_of_list_gives_its_datasets(pull, website, listing):
    website.pages["/s.xml"] = urlset(["a", "b"])
    website.pages["/next"] = ATOM.format('<entry><link rel="alternate" href="b"/></entry>')
    website.pages["/sitemap.xml"] = listing
    await pull()
    assert (pull.crates, pull.failures, pull.summary.is_whole) == (["a", "b"], [], True)
    await pull()
    assert (sorted(pull.crates + pull.seen), list(pull.arcs)) == (["a", "b"], ["a", "b"])


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        (urlset(["a#/one", "a#/two"]), "differ only after the #"),
        (urlset(["a"]).replace("</loc>", "</loc><loc>b</loc>"), "several <loc>"),
    ],
    ids=range(2),
)
async def test_a_list_is_not_read_as_shorter_than_it_is(pull, website, listing, cause):
    website.pages["/sitemap.xml"] = listing
    await pull()
    assert cause in str(pull.failures) and not pull.summary.is_whole


async def test_a_plain_feed_may_be_short_of_older_datasets(pull, website):
    website.pages["/sitemap.xml"] = ATOM.format('<entry><link href="a"/></entry>')
    await pull()
    ending = pull.summary.ending()
    assert (pull.crates, pull.failures, ending.status, ending.partial) == (
        ["a"],
        [],
        "COMPLETED",
        True,
    )
    assert "only its latest entries" in ending.message


@pytest.mark.parametrize("listing", [html(simple(None)), json.dumps([simple(None)])], ids=range(2))
async def test_a_key_in_the_sources_url_reaches_no_arc(pull, website, listing):
    website.pages["/all?key=secret"] = listing
    await pull(Site.of(f"{website.url}/all?key=secret", rate=1000))
    assert len(pull.crates) == 1 and "secret" not in str((pull.arcs, pull.stored))


async def test_a_json_list_may_name_pages_or_refer_to_its_own_nodes(pull, website):
    website.pages["/sitemap.xml"] = json.dumps([f"{website.url}/a"])
    assert (await pull()).crates == ["a"]
    person = {"@id": "#p", "@type": "Person", "name": "Mara Lindqvist"}
    website.pages["/sitemap.xml"] = json.dumps([B | {"creator": {"@id": "#p"}}, person])
    assert b"Lindqvist" in (await pull()).stored["b"]


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        (html(), "holds no dataset"),
        ("User-agent: *\nDisallow:", "names no sitemap"),
        (json.dumps([A, B])[:-20], "malformed"),
        (ATOM.format('<totalResults xmlns="o">2</totalResults>'), "0 of 2 announced"),
        (Answer(status=410), "410"),
        (WALL, "challenge"),
        (Answer(WALL, 403), "challenge"),
        (Answer(status=503, headers={"cf-mitigated": "challenge"}), "challenge"),
        (redirect("/pow-challenge?next=/sitemap.xml"), "challenge"),
    ],
    ids=range(9),
)
async def test_a_source_that_gives_no_list_leaves_the_harvest_partial(
    pull, website, listing, cause
):
    website.pages["/second"] = listing
    await pull(*(Site.of(url, rate=1000) for url in (website.sitemap, f"{website.url}/second")))
    assert pull.failed(None, cause)
    assert pull.summary.ending()[:2] == ("COMPLETED", True)
    assert not any("challenge" in request.path for request in website.requests)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(WALL, "challenge"), (html(), "Likely causes"), (Answer(status=404), "404")],
    ids=range(3),
)
async def test_a_pull_without_a_dataset_fails_and_says_why(pull, website, answer, cause):
    website.pages["/a"] = answer
    ending = (await pull()).summary.ending()
    assert ending.status == "FAILED"
    assert cause in ending.message and f"{website.url}/a" in ending.message


async def test_another_host_is_named_with_the_option_that_allows_it(pull, website, other_website):
    website.list(f"{other_website.url}/a")
    assert (await pull()).failed(None, f"--host {other_website.host}")


@pytest.mark.parametrize("as_page", [html, json.dumps])
async def test_one_bad_dataset_among_several_spoils_no_other(pull, website, as_page):
    website.pages["/a"] = as_page([A, simple("bad") | {"@context": {"name": []}}, B])
    for path in ("/sitemap.xml", "/a"):
        await pull(Site.of(website.url + path, rate=1000))
        assert pull.failed(None, "not valid")
        assert sorted(pull.crates + pull.seen) == ["a", "b"]


async def test_when_a_page_of_several_datasets_fails_each_has_the_error(pull, website):
    website.pages["/a"] = html([A, B])
    await pull()
    website.pages["/a"] = Answer(status=404)
    assert sorted(identifier for identifier, _ in (await pull()).failures) == ["a", "b"]


async def test_datasets_that_share_an_id_stay_apart(pull, website):
    website.pages["/a"] = html([one | {"@id": "https://doi.org/10.5555/paper"} for one in (A, B)])
    assert (await pull()).titles() == {"a": "Soil cores", "b": "Oat yields"}


@pytest.mark.parametrize(
    "script",
    [
        json.dumps(A).replace('"', "&quot;"),
        json.dumps(A | {"@type": "DataSet"}),
        json.dumps(A | {"distribution": {"name": 0, "contentUrl": "a.csv"}}).replace(" 0", " "),
        json.dumps(A | {"keywords": [0, "soil", 0, 0], "version": 0}).replace("0", ""),
    ],
)
async def test_json_that_a_template_has_damaged_is_read(pull, website, script):
    website.pages["/a"] = html(script)
    assert (await pull()).titles() == {"a": "Soil cores"}
    assert ("distribution" in root_of(pull.stored["a"])) == ("a.csv" in script)


def tagged(**tags):
    head = "".join(f'<meta name="{name}" content="{text}">' for name, text in tags.items())
    return html({"@type": "BreadcrumbList"}, head=head.replace("DC_", "DC."))


@pytest.mark.parametrize(
    "tags",
    [
        {"DC_title": "Soil cores", "DC_type": "Dataset", "DC_identifier": "10.5555/soil.9"}
        | {"DC_creator": "Lindqvist, Mara"},
        {"citation_title": "Soil cores", "citation_doi": "10.5555/soil.9"}
        | {"citation_author": "Lindqvist, Mara"},
    ],
)
async def test_meta_tags_describe_a_dataset(pull, website, tags):
    website.pages["/a"] = tagged(**tags)
    assert (await pull()).titles() == {"10.5555/soil.9": "Soil cores"}
    assert b"Lindqvist" in pull.stored["10.5555/soil.9"]


@pytest.mark.parametrize(
    "tags",
    [
        {"DC_title": "About us", "DC_creator": "Webmaster"},
        {"DC_title": "A thesis", "DC_type": "Text", "DC_identifier": "10.5555/t"},
        {
            "citation_title": "A paper",
            "citation_journal_title": "Soil",
            "citation_doi": "10.5555/p",
        },
    ],
)
async def test_the_meta_tags_of_anything_else_do_not(pull, website, tags):
    website.pages["/a"] = tagged(**tags)
    assert ((await pull()).crates, pull.summary.without_dataset) == ([], 1)


@pytest.mark.parametrize(
    "path", ["/d?id=doi%3A10.1%2Fx", "/a%2Fb/%7Ec?q=a+b%20c&d=%2b", "/d?id=doi:10.1/x&f[0]=1"]
)
async def test_a_url_is_fetched_as_it_was_listed(pull, website, path):
    website.pages |= {path: html(A), "/moved": redirect(path)}
    website.list(path, "/moved")
    assert ((await pull()).failures, website.statuses(path)) == ([], [200, 200])


@pytest.mark.parametrize(
    ("robots", "allowed"),
    [
        ("User-agent: arc\nAllow: /\nUser-agent: *\nDisallow: /a", False),
        ("User-agent: arc\nUser-agent: arcdock-images\nDisallow: /a", True),
        ("User-agent: *\nDisallow: /\nUser-agent: ArcDock/1.0\nDisallow: /b", True),
        ("User-agent: arcdock\nDisallow: /b\n\nUser-agent: arcdock\nDisallow: /a$", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a", True),
        ("User-agent: *\nDisallow: /a\n" + "# filler\n" * 80_000, False),
        (redirect("/robots.txt"), True),
        (Answer(status=204), True),
    ],
    ids=range(8),
)
async def test_robots_txt_is_read_as_rfc_9309_says(pull, website, robots, allowed):
    website.pages["/robots.txt"] = robots
    assert (await pull()).crates == ["a"] * allowed


async def test_a_source_may_ignore_robots_txt(pull, website):
    website.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    assert (await pull()).failed(None, "--ignore-robots")
    assert (await pull(Site.of(website.sitemap, rate=1000, ignore_robots=True))).crates == ["a"]


async def test_a_listed_catalog_gives_the_datasets_that_have_no_page_that_does(pull, website):
    entries = [
        simple(name) | {"url": f"{website.url}/{name}", "description": name} for name in "abc"
    ]
    website.list("/catalog", "/a", "/b")
    website.pages["/catalog"] = html({"@type": "DataCatalog", "dataset": entries})
    website.pages["/a"] = html(entries[0] | {"version": "on its own page"})
    website.pages["/b"] = html()
    for _ in range(2):
        await pull()
        assert (sorted(pull.crates + pull.seen), pull.failures) == (["a", "b", "c"], [])
        assert b"on its own page" in pull.stored["a"]
