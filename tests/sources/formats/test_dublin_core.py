import pytest

from arcdock.crate.graph import Graph
from arcdock.dataset.description import describe
from arcdock.sources.formats.dublin_core import read
from arcdock.sources.records import Document, SourceError


def datasets_of(content):
    return read(Document("", f'<dc xmlns="urn:any">{content}</dc>'.encode()))


def test_a_record_becomes_schema_org():
    assert datasets_of("""<title>Soil</title><creator>Zell, Zoe</creator>
      <creator>Lind, Ada</creator>
      <identifier>https://doi.org/10.5072/1</identifier><identifier>https://x.test/1</identifier>
      <date>2021</date><rights>CC BY 4.0</rights><rights>Ask first</rights>
      <coverage>Saxony</coverage>""") == [
        {
            "@type": "Dataset",
            "name": "Soil",
            "creator": ["Zell, Zoe", "Lind, Ada"],
            "identifier": ["https://doi.org/10.5072/1", "https://x.test/1"],
            "url": "https://x.test/1",
            "datePublished": "2021",
            "license": "CC BY 4.0",
            "usageInfo": "Ask first",
            "spatialCoverage": "Saxony",
        }
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Wet <b>clay</b></p><p>pH &lt; 7</p>",
        "<![CDATA[<p>Wet <b>clay</b></p><p>pH &lt; 7</p>]]>",
        "&lt;p>Wet &lt;b>clay&lt;/b>&lt;/p>&lt;p>pH &amp;lt; 7&lt;/p>",
    ],
)
def test_html_in_a_description_becomes_plain_text(markup):
    [node] = datasets_of(f"<description>{markup}</description>")
    assert describe(Graph([node]), node, "id").description == "Wet clay\npH < 7"


def test_none_of_several_dates_is_taken_for_the_publication():
    assert datasets_of("<date>2020</date><date>2021</date>") == [
        {"@type": "Dataset", "date": ["2020", "2021"]}
    ]


def test_an_article_is_no_dataset():
    assert datasets_of("<type>info:eu-repo/semantics/article</type><type>text</type>") == []


def test_an_empty_record_is_an_error():
    with pytest.raises(SourceError, match="empty"):
        datasets_of("<title/>")
