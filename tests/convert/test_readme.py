"""The README, as a Markdown renderer shows it, and the comments on the RDI."""

import random

import pytest
from lxml import html
from markdown_it import MarkdownIt

from arcdock.convert.convert import convert
from tests.convert.arcs import fields
from tests.convert.crates import Crate

LICENCE = "https://creativecommons.org/licenses/by/4.0/"
RDI = {"RDI": "edal", "RDI Description": "Plant data", "RDI URL": "https://edal.example.org"}
PIECES = [
    *("<img src=x onerror=y>", "<!--", "[a](javascript:b)", "![a](b)", "[a]: b", "`", "```", "\\"),
    *("*", "**", "_", "__", "~~", "# ", "- ", "+ ", "1. ", "2) ", "> ", "===", "---", "|", "|-|"),
    *("&amp;", "&#35;", "a_b", "word", " ", "    ", "\n", "\n\n", "@all", "$x$", ":smile:", "#1"),
    "https://x.example/a_b*c",
]


def shown(rdi=None, **root):
    text = convert(Crate(**root).encoded(), rdi).files["README.md"].decode()
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return html.fragment_fromstring(renderer.render(text), create_parent="div")


def test_it_has_title_people_description_licence_and_links_but_no_address():
    orcid = "https://orcid.org/0000-0002-1825-0097"
    mara = {"@id": orcid, "name": "Mara Lindqvist <mara@example.org>", "worksFor": "Soil Institute"}
    page = shown(
        RDI,
        name="Trial",
        description="One.\nTwo.",
        author=[mara, "desk@example.org"],
        license=LICENCE,
        url="https://data.example.org/7",
        sameAs="https://doi.org/10.5555/t",
    )
    assert page.findtext("h1") == "Trial"
    assert [one.text for one in page.findall("p")[:2]] == ["One.", "Two."]
    assert "Mara Lindqvist, Soil Institute (author)" in page.text_content()
    assert "@" not in page.text_content()
    assert page.xpath("//a/@href") == [
        *(orcid, LICENCE, "LICENSE", "https://data.example.org/7", "https://doi.org/10.5555/t"),
        *(RDI["RDI URL"], "isa.investigation.xlsx", "ro-crate-metadata.json"),
    ]


def test_a_crates_text_stays_text():
    plain = shown(name="a", description="a", creator={"givenName": "a"})
    for seed in range(150):
        chance = random.Random(seed)
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 6))) + " end"
        page = shown(name=text, description=text, creator={"givenName": text})
        assert {one.tag for one in page.iter()} == {one.tag for one in plain.iter()}, text
        assert " ".join(page.text_content().split()).count(" ".join(text.split())) >= 3, text
        links = (one for one in page.iter("a") if "x.example" in one.get("href"))
        assert all(one.text.startswith("https://x.example/") for one in links), text
        assert len(page.xpath("//a[not(contains(@href, 'x.example'))]")) == 2, text


def on_the_rdi(arc):
    return {k[8:-1]: v for k, [v] in fields(arc.files).items() if k.startswith("Comment[RDI")}


@pytest.mark.parametrize(
    ("own", "configured", "expected", "is_reported"),
    [
        ({}, RDI, RDI, False),
        ({"RDI": "edal", "RDI URL": "https://old.example.org"}, RDI, RDI, False),
        ({"RDI": "other", "RDI URL": "u"}, {"RDI": "edal"}, {"RDI": "edal"}, True),
        ({"RDI URL": "u"}, {"RDI": "edal", "RDI URL": ""}, {"RDI": "edal", "RDI URL": "u"}, False),
    ],
)
def test_the_configured_rdi_wins_and_the_crate_stays(own, configured, expected, is_reported):
    crate = Crate()
    crate.root["comment"] = [crate.comment(name, text) for name, text in own.items()]
    arc = convert(crate.encoded(), configured)
    assert on_the_rdi(arc) == expected
    assert ['"other"' in sentence for sentence in arc.adjustments] == [True] * is_reported
    path = "ro-crate-metadata.json"
    assert arc.files[path] == convert(crate.encoded()).files[path]
