"""`arcdock pull` of each kind, against the whole stack."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from benchmarks.catalogues import CATALOGUES, iso_record, landing_page, title_of
from tests.support.processes import arcdock
from tests.support.pycsw import running_pycsw


def pull(stack, rdi, kind, url):
    done = arcdock(
        "pull", url, "--kind", kind, "--rdi", rdi, "--url", stack.url, "--rate", "1000", "--json"
    )
    assert done.stdout, done.stderr
    harvest = json.loads(done.stdout)
    counts = {k.removeprefix("arcs_"): n for k, n in harvest["statistics"].items() if n}
    del counts["submitted"]
    return counts, harvest


def names(stack, rdi, status="ACTIVE"):
    arcs = stack.client().get("/v3/arcs", params={"rdi": rdi, "status": status}).json()["arcs"]
    return sorted(arc["name"] for arc in arcs)


class Routes(dict):
    """A website's pages, from a function of a request's path and parameters."""

    def __init__(self, answer):
        self._answer = answer

    def get(self, target, default):
        parts = urlsplit(target)
        if parts.path == "/robots.txt":
            return default
        return self._answer(parts.path, dict(parse_qsl(parts.query)))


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
