"""Lists that depart from their specification lose no record."""

import pytest

from arcdock.sources.formats import dublin_core
from arcdock.sources.protocols.oai_pmh import read_page
from arcdock.sources.protocols.sitemaps import read_links
from arcdock.sources.records import Document

URL = "https://rdi.example/list"


@pytest.mark.parametrize(
    "text",
    [
        "# Datasets\nhttps://rdi.example/d/1\n# End",
        "User-agent: *\rSitemap: /d/1\r",
        "<urlset><url><Loc>https://rdi.example/d/1</Loc></url></urlset>",
        "<urlset><url><loc>d/1</loc></url></urlset>",
        '<feed xml:base="https://rdi.example/d/"><entry><link href="1"/></entry></feed>',
    ],
)
def test_a_list_gives_its_link(text):
    links = read_links(Document(URL, text.encode()))
    assert links.pages + links.lists == ["https://rdi.example/d/1"]


def test_a_token_after_the_list_is_followed():
    body = b"<OAI-PMH><ListRecords/><resumptionToken>next</resumptionToken></OAI-PMH>"
    assert read_page(Document(URL, body), URL, URL, dublin_core.read).token == "next"
