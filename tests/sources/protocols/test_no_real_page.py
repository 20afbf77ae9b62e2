"""In every protocol, an answer that is no real page of the list leaves the harvest partial."""

import re

import pytest

from benchmarks.catalogues import CATALOGUES, oai_reply
from tests.sources.protocols.listing import listed

NO_PAGES = [
    "",
    " \n",
    "{}",
    "null",
    '{"success": false, "error": {"message": "Search error"}}',
    '[{"error": "Try later"}]',
    '{"@context": {"h": "http://www.w3.org/ns/hydra/core#"}, "@type": "h:Error", "h:title": "No"}',
    '{"error": {"code": 500}, "response": {"numFound": 0, "docs": []}}',
    "# Maintenance",
    "Service unavailable",
    "<error>Try later</error>",
    "<html><body>Try later</body></html>",
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>',
    oai_reply(""),
    oai_reply("<ListRecords/>"),
]
TOTAL = re.compile(r'completeListSize="\d+"|"hydra:totalItems": \d+,?')


@pytest.mark.parametrize("kind", CATALOGUES)
@pytest.mark.parametrize("sound_pages", [0, 1])
async def test_a_catalogue_does_not_end_with_it(kind, sound_pages):
    for answer in NO_PAGES:
        sound = iter(range(sound_pages))

        def server(query, answer=answer, sound=sound):
            if query.get("verb") != "ListMetadataFormats" and next(sound, None) is None:
                return answer
            # With no total, nothing else can show that records are lacking.
            return TOTAL.sub("", CATALOGUES[kind](query, 1001))

        assert (await listed(kind, server)).errors, answer


async def test_a_sitemap_index_does_not_end_with_it():
    index = "<sitemapindex><sitemap><loc>?part=1</loc></sitemap></sitemapindex>"
    for answer in NO_PAGES:
        listing = await listed("web", lambda query, answer=answer: answer if query else index)
        assert listing.errors, answer


async def test_an_array_of_errors_is_no_list_of_datasets():
    assert (await listed("web", lambda query: '[{"error": "Try later"}]')).errors


async def test_a_failed_search_is_no_empty_catalogue():
    def server(query):
        return CATALOGUES["csw"](query, 0) if query["resultType"] == "hits" else ""

    assert (await listed("csw", server)).errors
