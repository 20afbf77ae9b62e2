import json

import pytest

from arcdock.sources.records import Document
from arcdock.sources.site import Site
from benchmarks.catalogues import mycore, mycore_object, title_of
from tests.sources.protocols.listing import Routes, listed
from tests.sources.pulling import Puller
from tests.sources.shapes import arc
from tests.sources.website import Answer

PATH = "/mir/api/v2/objects"


def ids(count):
    return [f"mir_mods_{number:08}" for number in range(1, count + 1)]


@pytest.mark.parametrize("count", [0, 100, 250])
@pytest.mark.parametrize("has_total", [True, False])
async def test_every_object_is_listed_whatever_the_servers_own_limit(count, has_total):
    def server(query):
        assert "offset" not in query
        return Document("", mycore(query, count).encode(), total_count=count if has_total else None)

    listing = await listed("mycore", server, f"https://example.org{PATH}?offset=5")
    assert (listing.ids, listing.errors) == (ids(count), [])


@pytest.fixture
def pull(website):
    puller = Puller(website)

    async def run(count, total):
        def server(path, query):
            headers = {"Content-Type": "application/xml", "X-Total-Count": total}
            is_list = path == PATH
            body = mycore(query, count) if is_list else mycore_object(path.rpartition("/")[2])
            return Answer(body, headers=headers)

        website.pages = Routes(server)
        url = f"{website.url}{PATH}?category=state:published&category=mir_genres:research_data"
        return await puller(Site.of(url, kind="mycore", rate=1000))

    run.puller = puller
    return run


async def test_the_harvesters_arc_is_found_by_the_objects_id(pull, website):
    pull.puller.store(json.dumps(arc(ids(1)[0])).encode())
    pulled = await pull(2, 2)
    assert (pulled.adopted, pulled.failures, pulled.summary.is_whole) == (ids(1), [], True)
    assert sorted(pulled.titles().values()) == [title_of(1), title_of(2)]
    assert f"{website.url}/mir/receive/{ids(1)[0]}".encode() in pulled.stored[ids(1)[0]]
    _, listing, *objects = website.requests
    assert "category=state:published&category=mir_genres:research_data&type=mods" in listing.path
    assert {one.headers["Accept"] for one in objects} == {"application/xml, text/xml"}

    assert (len((await pull(2, 2)).seen), pulled.crates) == (2, [])
    assert [one.status for one in website.requests[2:]] == [304, 304]


async def test_a_list_that_is_short_of_its_header_is_partial(pull):
    assert (await pull(2, 3)).failed(None, "2 of 3 announced")
