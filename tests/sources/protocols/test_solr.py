import json

import pytest

from benchmarks.catalogues import solr
from tests.sources.protocols.listing import listed

URL = "https://example.org/mir/servlets/solr/select"


async def test_ids_name_pages_of_the_same_application():
    listing = await listed("solr", lambda query: solr(query | {"rows": "2"}, 5), f"{URL}?q=genre:x")
    assert [record.url for record in listing.records] == [
        f"https://example.org/mir/receive/mods_{number}" for number in range(1, 6)
    ]
    assert [(query["q"], query["start"]) for query in listing.queries] == [
        ("genre:x", start) for start in "024"
    ]


async def test_a_short_list_keeps_its_total():
    listing = await listed("solr", lambda query: solr(query, 2).replace(": 2,", ": 7,"), URL)
    assert (len(listing.records), set(listing.totals)) == (2, {7})


async def test_a_bad_entry_spoils_no_other_and_an_id_chooses_no_path():
    reply = {"response": {"numFound": 3, "docs": [None, {"id": 5}, {"id": "../a?b"}]}}
    listing = await listed("solr", lambda query: json.dumps(reply), URL)
    assert [record.error for record in listing.records] == ["It has no id"] * 2 + [None]
    assert listing.records[2].url == "https://example.org/mir/receive/..%2Fa%3Fb"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"error": {"msg": "undefined field"}}, "no Solr result"),
        (
            {"responseHeader": {"partialResults": True}, "response": {"numFound": 0, "docs": []}},
            "gave up",
        ),
    ],
)
async def test_a_failed_search_is_no_empty_list(reply, cause):
    assert cause in (await listed("solr", lambda query: json.dumps(reply), URL)).errors[0]


async def test_files_are_not_asked_for():
    listing = await listed("solr", lambda query: solr(query, 1), URL)
    assert listing.queries[0]["q"] == "objectType:mods"
