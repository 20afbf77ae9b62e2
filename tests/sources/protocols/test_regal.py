import json

import pytest

from benchmarks.catalogues import regal
from tests.sources.protocols.listing import listed

URL = "https://example.org/find"


@pytest.mark.parametrize(("count", "most"), [(0, 200), (200, 200), (450, 200), (25, 10)])
async def test_every_record_is_listed_whatever_the_servers_own_limit(count, most):
    def answer(query):
        until = min(int(query["until"]), int(query["from"]) + most)
        return regal(query | {"until": until}, count)

    listing = await listed("regal", answer, URL)
    assert (listing.ids, listing.errors) == ([f"frl:{n + 1}" for n in range(count)], [])
    assert listing.queries[0]["q"] == "contentType:researchData"


async def test_the_same_page_again_ends_the_list():
    listing = await listed("regal", lambda query: regal({"from": 0, "until": 200}, 900), URL)
    assert len(listing.queries) == 2
    assert "repeats" in listing.errors[0]


async def test_a_bad_entry_spoils_no_other():
    page = json.dumps([7, {"title": "No id"}, {"@id": "frl:1", "title": "Fine"}])
    listing = await listed("regal", lambda query: page if query["from"] == "0" else "[]", URL)
    assert [record.error for record in listing.records] == ["It has no @id"] * 2 + [None]


async def test_a_record_becomes_schema_org():
    adhoc = "https://example.org/adhoc/uri/QQ=="
    record = {
        "@id": "frl:1",
        "doi": "10.5072/1",
        "title": ["Soil"],
        "creator": [
            {"@id": "https://orcid.org/0000-0002-1825-0097", "prefLabel": "Zell, Zoe"},
            {"@id": adhoc, "prefLabel": "Lind, Ada"},
        ],
        "subject": [{"@id": adhoc, "prefLabel": "clay"}],
        "joinedFunding": [{"fundingProgramJoined": "-", "projectIdJoined": "42"}],
        "projectId": ["42"],
        "recordingPeriod": ["2015 - 2020"],
        "recordingCoordinates": [{"@id": "http://example.org/?mlat=-33.9&mlon=18.8"}],
        "isDescribedBy": {"createdBy": "122", "modified": "2023-03-10"},
        "embargoTime": ["2030"],
    }
    page = json.dumps([record])
    listing = await listed("regal", lambda query: page if query["from"] == "0" else "[]", URL)
    [dataset] = listing.datasets
    assert dataset == {
        "@type": "Dataset",
        "identifier": ["frl:1", "10.5072/1"],
        "name": "Soil",
        "creator": [
            {"name": "Zell, Zoe", "url": "https://orcid.org/0000-0002-1825-0097"},
            {"name": "Lind, Ada"},
        ],
        "keywords": {"@type": "DefinedTerm", "name": "clay"},
        "funding": {"@type": "Grant", "identifier": "42"},
        "temporalCoverage": "2015/2020",
        "spatialCoverage": {
            "@type": "Place",
            "geo": {"@type": "GeoCoordinates", "latitude": "-33.9", "longitude": "18.8"},
            "url": "http://example.org/?mlat=-33.9&mlon=18.8",
        },
        "metadataDate": "2023-03-10",
        "embargoTime": "2030",
    }
