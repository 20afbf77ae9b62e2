"""What comes of a model's answer, on pages in the shapes that sites have."""

import pytest

from arcdock.sources.fallbacks.llm.grounding import ground
from arcdock.sources.fallbacks.llm.question import Answer, question_about
from arcdock.sources.records import Document

PEOPLE = ["Ida Berg", "Tom van Dijk"]


def values(html, title, **answer):
    html += "<p>Resource type: Dataset</p>"
    question = question_about(Document("", html.encode(), "text/html; charset=utf-8"), "tiny", 4096)
    choice = ground(Answer("dataset", title, **answer), question)
    return {key: [span.text_in(question.lines) for span in spans] for key, spans in choice.items()}


@pytest.mark.parametrize(
    "authors",
    [
        "<p>By Ida Berg and Tom van Dijk</p>",
        "<p><a href=1>Ida Berg</a><a href=2>Tom van Dijk</a></p>",
        "<p><i class=a>Ida Berg<sup>1,2</sup></i>, <i class=a>Tom van Dijk*</i></p>",
        "<p>Ida Berg<sup>a,b</sup>; Tom van Dijk<sup>c</sup></p>",
        "<h3>Authors</h3><ul><li>Ida Berg (IPK, Seeland)<li>Tom van Dijk</ul><p>Eva Lund</p>",
        "<table><tr><th>Creators<td>Ida Berg<br>Tom van Dijk<tr><th>Contact<td>Eva Lund</table>",
        "<p><b>Autoren:</b> Ida Berg, Tom van Dijk</p>",
        "<p>Ida Berg; Tom van Dijk</p><p>Cite as: Ida Berg; Eva Lund</p>",
    ],
)
def test_one_name_stands_for_its_list(authors):
    assert values(f"<h1>Moths</h1>{authors}", "Moths", creators=PEOPLE[:1])["creator"] == PEOPLE


def test_the_model_says_whether_a_comma_parts_two_people():
    page, name = "<h1>Moths</h1><p>Soto Gómez, Ana Luz</p>", "Soto Gómez, Ana Luz"
    assert values(page, "Moths", creators=[name])["creator"] == [name]


@pytest.mark.parametrize(
    "title", ["Reference genome", "Supplementary data", "Oats: yield changes by contact depth"]
)
def test_a_title_is_no_caption(title):
    page = f"<header><h1>{title}</h1></header><p>Ida Berg</p><p>DOI 10.5072/a.</p><p>2019</p>"
    assert values(page, title[:9], creators=PEOPLE, doi="doi:10.5072/A", published="2019") == {
        "name": [title],
        "creator": ["Ida Berg"],
        "identifier": ["10.5072/a"],
        "datePublished": ["2019"],
    }


@pytest.mark.parametrize(
    "mention",
    [
        "Child table of dataset https://doi.org/10.5072/a",
        "Related article: 10.5072/a",
        "The counts were made in the way that others have used for years (10.5072/a), " * 2,
    ],
)
def test_another_works_doi_is_dropped(mention):
    page = f"<h1>Moths</h1><p>Ida Berg</p><p>{mention}</p>"
    assert values(page, "Moths", creators=PEOPLE, doi="10.5072/a").keys() == {"name", "creator"}
