"""`arcdock pull` of each kind, against the whole stack."""

import json
import re
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from arcdock.sources.formats import iso19139
from arcdock.sources.protocols.csw_search import Search
from arcdock.sources.site import Site
from benchmarks.catalogues import CATALOGUES, iso_record, landing_page, title_of
from tests.sources.protocols.listing import Routes
from tests.support.processes import arcdock
from tests.support.pycsw import running_pycsw

DWD_FILTER = Path(__file__).parents[3] / "examples/dwd-filter.xml"


def pull(stack, rdi, kind, url, *options):
    options += ("--kind", kind, "--rdi", rdi, "--url", stack.url, "--rate", "1000", "--json")
    done = arcdock("pull", url, *options)
    assert done.stdout, done.stderr
    harvest = json.loads(done.stdout)
    counts = {k.removeprefix("arcs_"): n for k, n in harvest["statistics"].items() if n}
    del counts["submitted"]
    return counts, harvest


def names(stack, rdi, status="ACTIVE"):
    arcs = stack.client().get("/v3/arcs", params={"rdi": rdi, "status": status}).json()["arcs"]
    return sorted(arc["name"] for arc in arcs)


def test_a_real_pycsw_over_csw_and_oai_pmh(stack, rdi, tmp_path):
    records = [*map(iso_record, range(7)), iso_record(7, level="service")]
    with running_pycsw(tmp_path, [one.encode() for one in records], page_size=3) as pycsw:
        counts, harvest = pull(stack, rdi, "csw", pycsw.csw)
        assert (counts, harvest["partial"]) == ({"new": 7}, False)
        assert names(stack, rdi) == sorted(map(title_of, range(7)))

        pycsw.remove("trial-4")
        counts, harvest = pull(stack, rdi, "oai-pmh", pycsw.oai_pmh)
        assert (counts, harvest["partial"]) == ({"unchanged": 6, "missing": 1}, False)
        assert names(stack, rdi, "MISSING") == [title_of(4)]


def test_a_real_pycsw_takes_dwds_filter_by_post(stack, rdi, tmp_path):
    wanted = ["urn:x-wmo:md:de.dwd.cdc::", "urn:wmo:md:de-dwd", "de.dwd.geoserver."]
    starts = [*wanted, "de.dwd.vorhersage.", "de.bkg.", "x.de.dwd.geoserver."]
    records = [iso_record(n).replace("trial-", start) for n, start in enumerate(starts)]
    records.append(iso_record(9, level="series").replace("trial-", wanted[0]))
    with running_pycsw(tmp_path, [one.encode() for one in records], page_size=3) as pycsw:
        counts, harvest = pull(stack, rdi, "csw", pycsw.csw, "--filter", str(DWD_FILTER))
        assert (counts, harvest["partial"]) == ({"new": 4}, False)
        assert names(stack, rdi) == sorted(map(title_of, range(4)))

        # The request with which a list goes on where GeoNetwork cuts it off.
        site = Site.of(pycsw.csw, kind="csw", filter=DWD_FILTER)
        body = Search(site, after="de.dwd.geoserver.2").request(1, 50, iso19139.NAMESPACE).body
        with urlopen(Request(pycsw.csw, body, {"Content-Type": "application/xml"})) as reply:
            found = re.findall(r"fileIdentifier><[^>]*>([^<]+)", reply.read().decode())
        assert found == ["de.dwd.vorhersage.3", f"{wanted[1]}1", f"{wanted[0]}0"]


@pytest.mark.parametrize("kind", ["dcat", "regal", "solr"])
def test_each_other_kind(stack, website, rdi, kind):
    def answer(path, query):
        is_page = path.startswith("/receive/")
        return landing_page(path.rpartition("/")[2]) if is_page else CATALOGUES[kind](query, 3)

    website.pages = Routes(answer)
    counts, harvest = pull(stack, rdi, kind, f"{website.url}/list")
    assert (counts, harvest["partial"]) == ({"new": 3}, False)
    assert names(stack, rdi) == [title_of(number) for number in (1, 2, 3)]


def test_a_list_that_ends_short_marks_nothing(stack, website, rdi):
    website.pages = Routes(lambda path, query: CATALOGUES["csw"](query, 3))
    pull(stack, rdi, "csw", website.url)
    website.pages = Routes(
        lambda path, query: CATALOGUES["csw"](query, 2).replace('Matched="2"', 'Matched="3"')
    )
    counts, harvest = pull(stack, rdi, "csw", website.url)
    assert (counts, harvest["partial"]) == ({"unchanged": 2, "errors": 1}, True)
    assert "2 of 3" in harvest["errors"][0]["message"]
