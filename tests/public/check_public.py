"""The public side before outside clients, arcdock's own pull, a crawler and a restore."""

import contextlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from lxml import etree

from arcdock.kernel.ids import arc_id_of
from tests.e2e.api import ok, rows, upload
from tests.formats.test_backup import Files
from tests.outputs.records import LICENCE, ORCID
from tests.public.sites import DELETED, Harvester, full_crate, named, next_second, running_site
from tests.support.processes import arcdock
from tests.support.programs import from_debian, python_with
from tests.support.proxies import proxy_for, second_gateway
from tests.support.waiting import wait_until

REQUIREMENTS = Path(__file__).with_name("harvesters-requirements.txt")
NAMES = [f"d{number}" for number in range(205)]
# Each prints every record's identifier, and "deleted" after that of a deleted one.
_SICKLE = """
import sys, sickle
url, prefix, set, method = sys.argv[1:]
for record in sickle.Sickle(url, http_method=method).ListRecords(metadataPrefix=prefix, set=set):
    assert record.deleted or record.metadata["title"]
    print(record.header.identifier, "deleted" * record.deleted)
"""
_SCYTHE = """
import sys, oaipmh_scythe
url, prefix, set, method = sys.argv[1:]
for record in oaipmh_scythe.Scythe(url).list_records(metadata_prefix=prefix, set_=set):
    assert record.deleted or record.metadata["title"]
    print(record.header.identifier, "deleted" * record.deleted)
"""
_SIGNPOSTING = """
import json, sys, signposting
found = getattr(signposting, f"find_signposting_{sys.argv[2]}")(sys.argv[1])
print(json.dumps([[str(post.rel), post.target, post.type] for post in found]))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("public"), tls=False, replicas=2) as started:
        yield started


@pytest.fixture(scope="module")
def large(site):
    site.send(rdi := site.new_rdi(), named(*NAMES, datePublished="2020"))
    site.erase(rdi, NAMES[0])
    return rdi


@contextlib.contextmanager
def spoiling(url, old, new):
    """A copy of the site in whose pages and Link headers one text is replaced."""

    class Spoiler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = httpx.get(url + self.path, trust_env=False)
            self.send_response(reply.status_code)
            for name in {"content-type", "link"}.intersection(reply.headers):
                self.send_header(name, reply.headers[name].replace(old, new))
            self.end_headers()
            self.wfile.write(reply.text.replace(old, new).encode())

        do_HEAD = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Spoiler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def output_of(*command):
    environment = os.environ | {"no_proxy": "*"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def harvested(client, url, prefix, rdi):
    """For each ARC's id, whether its record is deleted."""
    url = f"{url}/public/oai"
    if client == "oai_pmh":
        program = from_debian("oai_pmh", "libhttp-oai-perl")
        text = output_of(program, "--metadataPrefix", prefix, "--set", rdi, url)
        records = [record.strip().split("\n") for record in text.split("\f") if record.strip()]
        return {lines[0][-64:]: "status: deleted" in lines for lines in records}
    script, method = (_SCYTHE if client == "scythe" else _SICKLE), client.partition(" by ")[2]
    text = output_of(python_with(REQUIREMENTS), "-c", script, url, prefix, rdi, method)
    return {line.split()[0][-64:]: line.endswith("deleted") for line in text.splitlines()}


@pytest.mark.parametrize("client", ["Sickle by GET", "Sickle by POST", "scythe", "oai_pmh"])
def test_a_harvester_gets_every_record(site, large, client):
    expected = {arc_id_of(name, large): name == NAMES[0] for name in NAMES}
    for prefix in ("oai_dc", "oai_datacite"):
        assert harvested(client, site.stack.url, prefix, large) == expected
    if "POST" not in client:
        with spoiling(site.stack.url, 'cursor="100">', 'cursor="100">x') as spoiled:
            assert len(harvested(client, spoiled, "oai_dc", large)) == 200


@pytest.mark.parametrize("place", ["http", "html"])
def test_signposting_finds_its_way(site, place):
    site.send(rdi := site.new_rdi(), [full_crate()])
    path = f"/public/arcs/{arc_id_of('full', rdi)}"

    def signposts(url):
        found = output_of(python_with(REQUIREMENTS), "-c", _SIGNPOSTING, url + path, place)
        return set(map(tuple, json.loads(found)))

    cite_as, page = ("cite-as", "https://doi.org/10.5555/soil(1)", None), site.stack.url + path
    expected = {
        ("type", "https://schema.org/Dataset", None),
        ("type", "https://schema.org/AboutPage", None),
        ("describedby", f"{page}.json", "application/ld+json"),
        ("describedby", f"{page}.xml", "application/vnd.datacite.datacite+xml"),
        ("item", "https://seeds.example/soil%201.csv", "text/csv"),
        ("license", LICENCE, None),
        ("author", ORCID, None),
    }
    assert signposts(site.stack.url) == {cite_as, *expected}
    with spoiling(site.stack.url, "cite-as", "cites") as spoiled:
        assert signposts(spoiled) == expected


@pytest.mark.parametrize(("number", "kind"), [(0, "oai-pmh"), (1, "dcat"), (2, "web")])
def test_arcdocks_own_pull_gets_the_same_dataset(lone_site, number, kind):
    site, rdi = lone_site
    path = {"oai-pmh": "/public/oai", "dcat": f"/public/rdis/{rdi}.ttl", "web": "/sitemap.xml"}
    url, copy = site.stack.url, f"copy-{number}"
    pulled = arcdock("pull", url + path[kind], "--kind", kind, "--rdi", copy, "--url", url)
    assert pulled.returncode == 0, pulled.stdout + pulled.stderr

    def essentials(rdi):
        [arc] = rows(site.operator, "/v3/arcs", rdi=rdi, status="ACTIVE")
        dataset = ok(site.operator.get(f"/v3/arcs/{arc['arc_id']}"))["dataset"]
        return {
            **{key: dataset[key] for key in ("title", "doi", "periods")},
            "creators": sorted(
                " ".join(reversed(one["name"].split(", ")))  # DataCite has the family name first.
                for one in dataset["people"]
                if "creator" in one["parts"]
            ),
            "licences": [licence["url"] for licence in dataset["licenses"]],
            "places": [(place["name"], place["boxes"]) for place in dataset["places"]],
        }

    assert all((original := essentials(rdi)).values())
    assert essentials(copy) == original


@pytest.fixture(scope="module")
def lone_site(tmp_path_factory):
    """It shows one dataset, and a deleted record."""
    with running_site(tmp_path_factory.mktemp("lone"), tls=False) as site:
        site.send(rdi := site.new_rdi(), [full_crate(), *named("gone")])
        site.erase(rdi, "gone")
        yield site, rdi


def test_an_rdi_that_turns_public_is_harvested_and_one_that_stops_is_gone(site):
    former = site.new_rdi()
    site.send(former, named("a"))
    site.send("later", named("b"))
    next_second()
    harvesters = [Harvester(site, former), Harvester(site, "later")]
    assert [one.visit() for one in harvesters] == [["a"], []]
    site.set_public(**{former: False, "later": True})
    site.send(former, named("c"))
    assert [one.visit() for one in harvesters] == [[], ["b"]]
    assert harvesters[0].titles == {arc_id_of("a", former): DELETED}
    assert site.page(former, "a").content == site.page(former, "never").content
    everything = [*site.pages(), site.oai("ListSets")]
    assert not any(former.encode() in etree.tostring(page) for page in everything)
    assert arc_id_of("a", former) not in site.anyone.get("/sitemap.xml").text


def test_a_crawler_gets_429_on_both_ports_and_others_go_on(tls_stack, rdi):
    with (
        second_gateway(tls_stack, ARCDOCK_PUBLIC_RATE="1") as gateway,
        proxy_for(gateway) as proxy,
    ):
        # Each of the proxy's clients has a limit of its own. This comes first, since the limit
        # of all addresses together is only that of two.
        with httpx.Client(base_url=gateway.plain_url, trust_env=False) as client:

            def status(address):
                return client.get("/robots.txt", headers={"x-forwarded-for": address}).status_code

            wait_until(lambda: status("127.0.0.8") == 429, every=0)
            assert status("127.0.0.9") == 200
        for front in (gateway, proxy):
            with front.client(tls_stack.certificate("steward", rdi)) as client:
                assert client.get("/public/oai?verb=Identify").status_code == 200
                wait_until(lambda: client.get("/public/arcs/x").status_code == 429, every=0)
                replies = [client.get(path) for path in ("/sitemap.xml?part=0", "/robots.txt") * 3]
                refusal = next(reply for reply in replies if reply.status_code == 429)
                assert (refusal.headers["retry-after"], *refusal.json()) == ("1", "detail")
                for crate in named(*"abcdefghijklmnopqrstuvwxyz"):
                    ok(upload(client, rdi, crate))


def test_a_harvester_follows_a_restore_which_undoes_no_erasure(tmp_path):
    with running_site(tmp_path, tls=False, sync_workers=1, wait_healthy=True) as site:
        harvester = Harvester(site, rdi := site.new_rdi())
        site.send(rdi, named("a", "b"))
        assert harvester.visit() == ["a", "b"]
        (backup := Files(site.stack)).back_up()
        site.send(rdi, named("a later"))
        site.erase(rdi, "b")
        harvester.visit()
        next_second()
        assert harvester.visit() == ["a later"]
        backup.restore()
        wait_until(lambda: site.anyone.get("/public/oai?verb=Identify").status_code == 200)
        assert (harvester.visit(), site.page(rdi, "b").status_code) == (["a"], 410)
