"""The public side, asked through the gateway with no certificate, on two replicas."""

import json
import re

import pytest
import rdflib
from lxml import etree, html

from arcdock.kernel.ids import arc_id_of
from tests.crate.samples import crate_bytes
from tests.e2e.api import ok
from tests.outputs.records import FULL, LICENCE, ORCID
from tests.public.sites import (
    DELETED,
    OAI,
    Harvester,
    error_in,
    full_crate,
    named,
    next_second,
    running_site,
    titles_in,
)

HYDRA = rdflib.Namespace("http://www.w3.org/ns/hydra/core#")
MANY = [f"d{number}" for number in range(205)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("public"), replicas=2) as started:
        yield started


@pytest.fixture(scope="module")
def large(site):
    """One of its datasets has no description and no date."""
    rdi = site.new_rdi()
    site.send(rdi, named(*MANY[1:], description="Cores", datePublished="2020") + named(MANY[0]))
    return rdi


def test_a_list_comes_in_pages_of_100_and_loses_nothing_while_the_store_changes(site, large):
    pages = site.pages(set=large)
    first = titles_in(next(pages))
    given = next(title for title in first.values() if title != MANY[0])
    waiting = next(title for title in MANY[1:] if title not in first.values())
    changed = named(f"{given} anew", f"{waiting} anew", description="Cores", datePublished="2020")
    site.send(large, changed)
    rest = list(pages)
    assert [len(first), *(len(titles_in(page)) for page in rest)] == [100, 100, 6]
    held = first | titles_in(rest[0]) | titles_in(rest[1])
    assert sorted(held.values()) == sorted(
        f"{t} anew" if t in (given, waiting) else t for t in MANY
    )
    last = rest[1].find(f".//{OAI}resumptionToken")
    assert (last.text, last.get("cursor")) == (None, "200")


def test_the_rdis_page_lists_all_and_says_what_each_format_leaves_out(site, large):
    url, links = f"/public/rdis/{large}", []
    while url:
        page = html.fromstring(site.anyone.get(url).content)
        links += page.xpath("//ul[@class='datasets']//a/@href")
        url = next(iter(page.xpath("//a[@rel='next']/@href")), None)
    assert sorted(links) == sorted(
        f"{site.stack.url}/public/arcs/{arc_id_of(t, large)}" for t in MANY
    )
    text = page.text_content()
    assert f"The <{large}> bank" in text
    assert "DCAT-AP leaves out 1 dataset, because it has no description." in text
    assert "OAI-PMH leaves out 1 dataset, because it has no year of publication." in text
    assert sum(len(titles_in(page)) for page in site.pages("oai_datacite", set=large)) == 204
    sitemap = etree.fromstring(site.anyone.get("/sitemap.xml").content)
    assert set(links) <= {loc.text for loc in sitemap.iter("{*}loc")}


def test_a_long_description_is_cut_for_search_engines_only(site):
    rdi, text = site.new_rdi(), "Soil cores. " * 500 + "The end."
    site.send(rdi, named("long", description=text))
    reply = site.page(rdi, "long")
    page = html.fromstring(reply.content)
    assert json.loads(page.findtext(".//script"))["description"] == f"{text[:4999]}…"
    assert text in page.find(".//main").text_content()
    assert site.anyone.get(f"{reply.url}.json").json()["description"] == text


def test_the_catalogs_are_whole(site, large):
    url, datasets = f"/public/rdis/{large}.ttl", set()
    while url:
        graph = rdflib.Graph().parse(data=site.anyone.get(url).text, format="turtle")
        datasets |= set(graph.subjects(rdflib.RDF.type, rdflib.DCAT.Dataset))
        assert list(map(int, graph.objects(None, HYDRA.totalItems))) == [204]
        url = next(map(str, graph.objects(None, HYDRA.next)), None)
    assert len(datasets) == 204
    catalog = site.anyone.get(f"/public/rdis/{large}.json")
    assert len(catalog.json()) == 205
    assert catalog.content == site.operator.get(f"/v3/catalogs/{large}?profile=fairagro").content


def test_a_harvester_follows_changes_a_revert_a_correction_a_loss_a_return_and_an_erasure(site):
    rdi = site.new_rdi()
    harvester, others = Harvester(site, rdi), [f"o{number}" for number in range(9)]

    def held():
        return [title for title in harvester.visit() if title not in others]

    site.send(rdi, named("a", "b", *others), full=True)
    assert held() == ["a", "b"]
    next_second()
    harvester.visit()
    assert error_in(next(site.pages(set=rdi, from_=harvester.since))) == "noRecordsMatch"
    bad = site.send(rdi, named("a spoilt", "b", *others), full=True)
    assert len(titles_in(next(site.pages(set=rdi, from_=harvester.since)))) == 1
    assert held() == ["a spoilt", "b"]
    ok(site.operator.post(f"{bad}/revert", json={"reason": "A broken export"}))
    assert held() == ["a", "b"]
    correction = {"values": {"title": "a mended"}, "reason": "A slip"}
    ok(site.operator.put(f"/v3/arcs/{arc_id_of('a', rdi)}/corrections", json=correction))
    assert (held(), "A slip" in site.page(rdi, "a").text) == (["a mended", "b"], True)
    ok(
        site.operator.put(
            f"/v3/arcs/{arc_id_of('a', rdi)}/corrections", json=correction | {"values": {}}
        )
    )
    site.send(rdi, named("a", *others), full=True)
    assert (held(), site.page(rdi, "b").status_code) == (["a"], 410)
    next_second()
    harvester.visit()
    site.send(rdi, named("b"))
    assert (held(), site.page(rdi, "b").status_code) == (["a", "b"], 200)
    site.erase(rdi, "b")
    assert (held(), site.page(rdi, "b").status_code) == (["a"], 410)
    identifier = f"oai:localhost:{arc_id_of('b', rdi)}"
    [record] = site.oai("GetRecord", identifier=identifier, metadataPrefix="oai_dc")[2]
    assert [(part.tag, part.get("status")) for part in record] == [(f"{OAI}header", DELETED)]


def test_a_record_that_a_format_can_no_longer_give_is_deleted_in_it(site):
    harvester = Harvester(site, rdi := site.new_rdi(), "oai_datacite")
    site.send(rdi, named("a", datePublished="2020"))
    assert harvester.visit() == ["a"]
    site.send(rdi, named("a"))
    assert harvester.visit() == []


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("", "badVerb"),
        ("verb=Identify&verb=Identify", "badVerb"),
        ("verb=Identify&x=%00<", "badArgument"),
        ("verb=ListRecords", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&set=a&set=b", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&from=2020-02-30", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&from=2021-01-01&until=2020-01-01", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&resumptionToken=x", "badArgument"),
        ("verb=ListRecords&metadataPrefix=oai_dc&until=0001-01-01", "noRecordsMatch"),
        ("verb=ListRecords&metadataPrefix=marc", "cannotDisseminateFormat"),
        ("verb=ListRecords&resumptionToken=%22%3C", "badResumptionToken"),
        ("verb=ListSets&resumptionToken=x", "badResumptionToken"),
        ("verb=GetRecord&metadataPrefix=oai_dc&identifier=%FF%01", "badArgument"),
        ("verb=ListMetadataFormats&identifier=oai:localhost:1", "idDoesNotExist"),
    ],
)
def test_a_bad_request_gets_the_protocols_error_by_get_and_by_post(site, query, code):
    form = {"content-type": "application/x-www-form-urlencoded"}
    for reply in (
        site.anyone.get(f"/public/oai?{query}"),
        site.anyone.post("/public/oai", content=query, headers=form),
    ):
        page = etree.fromstring(reply.content)
        assert (reply.status_code, error_in(page)) == (200, code)
        assert bool(page[1].attrib) == (code not in ("badVerb", "badArgument"))


def test_a_landing_page_has_its_description_its_signposts_and_a_citation(site):
    site.send(rdi := site.new_rdi(), [full_crate()])
    reply = site.page(rdi, "full")
    page, doi = html.fromstring(reply.content), "https://doi.org/10.5555/soil(1)"
    links = {(link.get("rel"), link.get("href")) for link in page.iter("link")}
    assert links >= {
        ("canonical", FULL["url"]),
        ("cite-as", doi),
        ("license", LICENCE),
        ("author", ORCID),
        ("item", "https://seeds.example/soil%201.csv"),
    }
    in_header = re.findall(r'<(\S+)>; rel="([\w-]+)"', reply.headers["link"])
    assert {(rel, href) for href, rel in in_header} == links - {("canonical", FULL["url"])}
    assert page.xpath("//p[@class='citation']/text()") == [
        f"Roth, Eva; Field Station (2021): {FULL['name']}. Version 2. Seed Bank. Dataset. {doi}"
    ]
    [script] = page.iter("script")
    assert json.loads(script.text) == site.page(rdi, "full", ".json").json()
    assert (
        etree.fromstring(site.page(rdi, "full", ".xml").content).findtext(".//{*}title")
        == FULL["name"]
    )


def test_users_text_stays_text(site):
    text = "a </script></title><img src=x onerror=alert(1)> &amp; <!-- ]]> \x01\u2028 ü"
    fields = {
        **dict.fromkeys(["name", "description", "keywords", "version"], text),
        "url": "javascript://x.example/%0Aalert(1)",
        "author": {"@type": "Organization", "name": text},
        "distribution": [
            {"@type": "DataDownload", "contentUrl": f'https://x.example/ü">{n}', "name": text}
            | {"encodingFormat": 'a/b"\r\nx: y'}
            for n in range(200)
        ],
    }
    site.send(rdi := site.new_rdi(), [crate_bytes("x", **fields)])
    for reply in (site.page(rdi, "x"), site.anyone.get(f"/public/rdis/{rdi}")):
        page = html.fromstring(reply.content)
        assert not page.xpath("//img | //@onerror | //script[not(@type='application/ld+json')]")
        assert all(href.startswith("https://") for href in page.xpath("//@href"))
        assert "&amp;" in page.find(".//main").text_content()
        assert sum(len(name + value) for name, value in reply.headers.raw) < 4000
    assert "&amp;" in Harvester(site, rdi).visit()[0]


def test_each_reply_has_an_etag_that_follows_its_content(site):
    site.send(rdi := site.new_rdi(), named("a", description="Cores"))
    arc = f"/public/arcs/{arc_id_of('a', rdi)}"
    paths = [arc, f"{arc}.json", *(f"/public/rdis/{rdi}{end}" for end in ("", ".json", ".ttl"))]
    paths += [f"/public/oai?verb=ListRecords&metadataPrefix=oai_dc&set={rdi}", "/sitemap.xml"]
    assert site.anyone.get(f"{arc}.json").json()["url"] == site.stack.url + arc
    tags = {path: site.anyone.get(path).headers["etag"] for path in [*paths, "/robots.txt"]}

    def statuses():
        replies = [site.anyone.get(path, headers={"if-none-match": tags[path]}) for path in tags]
        assert {reply.headers["cache-control"] for reply in replies} == {"no-cache"}
        return [reply.status_code for reply in replies]

    assert set(statuses()) == {304}
    site.send(rdi, named("a anew", "b", description="Cores"))
    assert statuses() == [200] * len(paths) + [304]


def marked(marker):
    """The full record, with the marker in each of its texts."""

    def mark(value, key=""):
        if isinstance(value, dict):
            return {name: mark(one, name) for name, one in value.items()}
        if isinstance(value, list):
            return [mark(one, key) for one in value]
        return value if key == "@type" else f"{value}{marker}"

    return full_crate(marker, **{k: mark(v) for k, v in FULL.items() if k != "identifier"})


def all_public_replies(site, arcs):
    """Headers too. `arcs` are pairs of an RDI and an identifier, public or not."""
    paths = [
        "/sitemap.xml",
        "/robots.txt",
        "/public/oai?verb=Identify",
        "/public/oai?verb=ListSets",
    ]
    for rdi, identifier in arcs:
        arc_id = arc_id_of(identifier, rdi)
        paths += [f"/public/arcs/{arc_id}{end}" for end in ("", ".json", ".xml")]
        paths += [f"/public/rdis/{rdi}{end}" for end in ("", ".json", ".ttl")]
        record = f"/public/oai?verb=GetRecord&identifier=oai:localhost:{arc_id}&metadataPrefix="
        paths += [f"{record}oai_dc", f"{record}oai_datacite"]
    replies = [site.anyone.get(path) for path in paths]
    pages = [page for prefix in ("oai_dc", "oai_datacite") for page in site.pages(prefix)]
    return "".join(
        [*(f"{r.headers.raw}{r.text}" for r in replies), *map(str, map(etree.tostring, pages))]
    )


def test_nothing_private_is_ever_public(site):
    email, telephone = "zzmail@seeds.example", "+49 30 90817263"
    person = {"@type": "Person", "name": "Eva Roth", "email": email, "telephone": telephone}
    reachable = full_crate(
        email,
        name=f"Cores of {email}",
        description=f"Write to {email} or call {telephone}.",
        **dict.fromkeys(["author", "maintainer", "publisher", "contactPoint"], person),
        distribution={"@type": "DataDownload", "contentUrl": "file:///home/zzpath/cores.csv"},
    )
    site.send("private", [marked("zzprivate")])
    site.send(rdi := site.new_rdi(), [reachable, marked("zzerased"), marked("zzcontrol")])
    arcs = [("private", "zzprivate"), (rdi, email), (rdi, "zzerased"), (rdi, "zzcontrol")]
    assert "zzerased" in all_public_replies(site, arcs)
    site.erase(rdi, "zzerased")
    public = all_public_replies(site, arcs)
    markers = ["zzprivate", "private>", "zzerased", "zzmail", "90817263", "zzpath", "zzcontrol"]
    assert [marker for marker in markers if marker in public] == ["zzcontrol"]
    assert "Eva Roth" in public
    assert arc_id_of("zzprivate", "private") not in all_public_replies(site, [])


def test_what_is_private_looks_like_what_never_existed(site):
    site.send("private", named("a", "b"))
    site.erase("private", "b")
    ids = [arc_id_of(identifier, "private") for identifier in ("a", "b", "never")]
    paths = [f"/public/arcs/{id}" for id in ids] + ["/public/arcs/x", "/sitemap.xml?part=9"]
    paths += [
        f"/public/rdis/{rdi}{end}" for rdi in ("private", "x") for end in ("", ".json", ".ttl")
    ]
    replies = [site.anyone.get(path) for path in paths]
    assert len({(r.status_code, r.text, r.headers["content-type"]) for r in replies}) == 1
    assert replies[0].status_code == 404
    for id in ids:
        assert (
            error_in(site.oai("ListMetadataFormats", identifier=f"oai:localhost:{id}"))
            == "idDoesNotExist"
        )
    assert error_in(next(site.pages(set="private"))) == "noRecordsMatch"
