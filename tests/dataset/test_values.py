"""Texts, dates, names and identifiers in the spellings that sources use."""

import pytest

from arcdock.dataset.dates import iso_date, period
from arcdock.dataset.identifiers import doi_cited_in, doi_in, orcid_in, pubmed_in, ror_in
from arcdock.dataset.names import name_parts, names_in
from arcdock.dataset.text import plain


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("Soil &amp;amp; water&#39;s", "Soil & water's"),
        ("&lt;p&gt;One&lt;/p&gt;&lt;p&gt;Two&lt;/p&gt;", "One\nTwo"),
        ("<p>The tag &lt;b&gt;\n is bold</p>", "The tag <b> is bold"),
        ("<ul><li>One</li><li><p>Two</p></li></ul>", "• One\n• Two"),
        (
            "<i>Zea mays</i>\nCO<sub>2</sub>, 10<sup>3</sup> m<sup>-2</sup>",
            "Zea mays\nCO2, 10³ m⁻²",
        ),
        ("<p>One</p><p>&nbsp;</p><p>Two</p>", "One\nTwo"),
        ("<jats:p>One<!-- c --><script>x()</script></jats:p>", "One"),
        ("<table><tr><td>1</td><td>2</td></tr></table>", "1 2"),
    ],
)
def test_markup_becomes_what_a_reader_sees(text, seen):
    assert plain(text) == seen


@pytest.mark.parametrize(
    "text",
    [
        *("p<0.05 and n>3", "a<b and c>d", "<LOD> of 5", "https://x.example/?a=1&copy=2&reg=3"),
        *("$5 a day", "Nan", "Null", "Na", "None of the plots", "R&D; more", "0"),
    ],
)
def test_text_that_only_looks_like_markup_or_a_placeholder_stays(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    "text", ["None", "null", "N/A", "$licenseURL", "${a.b}", "{{ title }}", " ,  , ", "<p></p>"]
)
def test_a_placeholder_is_no_value(text):
    assert plain(text) == ""


@pytest.mark.parametrize(
    ("text", "date"),
    [
        *((same, same) for same in ("2016", "2016-08", "2016-08-25", "2016-08-25T10:13:30+02:00")),
        ("Sun Jan 01 00:00:00 CET 2012", "2012-01-01"),
        ("Thu, 25 Aug 2016 23:30:00 -0500", "2016-08-25"),
        ("2016-08-25 10:13:30.5", "2016-08-25"),
        ("2016-08-25+02:00", "2016-08-25"),
        ("3.4.2016", "2016-04-03"),
        ("2016/4/3", "2016-04-03"),
        ("20160403", "2016-04-03"),
        ("25/08/2016", "2016-08-25"),
        ("08/25/2016", "2016-08-25"),
        ("3. März 2016", "2016-03-03"),
        ("April 3rd, 2016", "2016-04-03"),
        ("Aug 2016", "2016-08"),
        ("08/2016", "2016-08"),
        *((none, None) for none in ("03/04/2016", "2016-02-30", "0000-00-00", "25 August", "soon")),
        *((none, None) for none in ("2016-2018", "2016/2018", "2016-13", "2016/17", "1472112810")),
    ],
)
def test_a_date_is_as_precise_as_it_was_given_and_never_guessed(text, date):
    assert iso_date(text) == date


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("2019-04-01/..", "2019-04-01/.."),
        ("/2020", "../2020"),
        ("2019-2022", "2019/2022"),
        ("1.4.2019 – 31.10.2022", "2019-04-01/2022-10-31"),
        ("May 2019 to present", "2019-05/.."),
        ("2019", "2019"),
        ("Holocene", None),
    ],
)
def test_periods(text, span):
    assert period(text) == span


@pytest.mark.parametrize(
    ("name", "given", "family"),
    [
        ("Lindqvist, Mara", "Mara", "Lindqvist"),
        ("Soto Gómez, Diego", "Diego", "Soto Gómez"),
        ("Prof. Dr. Mara K. Lindqvist", "Mara K.", "Lindqvist"),
        ("Ole van der Berg", "Ole", "van der Berg"),
        ("Lindqvist MK", "MK", "Lindqvist"),
        ("Ole Brandt, Jr.", "Ole", "Brandt"),
        *((name, None, None) for name in ("Lindqvist", "Soil Data Centre", "Brandt et al.")),
        ("Mara Lindqvist, Ole Brandt", None, None),
    ],
)
def test_the_parts_of_a_name(name, given, family):
    assert name_parts(name) == (given, family)


def test_one_text_may_list_several_people():
    assert names_in("Lindqvist, M.; Brandt, O.") == ["Lindqvist, M.", "Brandt, O."]
    assert names_in("A. Berg, Ole Brandt and M. Roth") == ["A. Berg", "Ole Brandt", "M. Roth"]
    assert names_in("Institute of Soil and Water") == ["Institute of Soil and Water"]


@pytest.mark.parametrize(
    ("read", "expected", "spellings", "others"),
    [
        (
            doi_in,
            "10.5555/a.1",
            ["DOI: 10.5555/a.1", "doi.org/10.5555%2Fa.1", "http://dx.doi.org/10.5555/a.1"],
            ["Child table of https://doi.org/10.5555/a.1", "https://x.example/10.5555/a.1"],
        ),
        (
            doi_cited_in,
            "10.5555/a(1)2",
            ["Berg (2020). Roots. doi:10.5555/a(1)2.", "Roots (https://doi.org/10.5555/a(1)2)"],
            ["See 10.5555/a and 10.5555/b"],
        ),
        (
            orcid_in,
            "https://orcid.org/0000-0002-1694-233X",
            ["0000-0002-1694-233x", "orcid.org/0000-0002-1694-233X/", "ORCID: 000000021694233X"],
            ["ISNI: 0000-0002-1694-233X", "0000 0002 1694 233X", "https://orcid.org"],
        ),
        (
            ror_in,
            "https://ror.org/01ygyzs83",
            ["ROR: 01ygyzs83", "ror.org/01ygyzs83"],
            ["01ygyzs83"],
        ),
        (pubmed_in, "123", ["PMID:123", "https://pubmed.ncbi.nlm.nih.gov/123/"], ["123"]),
    ],
)
def test_an_identifier_is_known_in_each_spelling(read, expected, spellings, others):
    assert {read(text) for text in spellings} == {expected}
    assert {read(text) for text in others} == {None}


@pytest.mark.parametrize(
    "text",
    [
        "<table border><tr><td nowrap>Soil</td></tr></table>",
        "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]--><p class=Mso>Soil</p>",
        '<jats:p><jats:ext-link xlink:href="https://x.example">Soil</jats:ext-link></jats:p>',
        "<![CDATA[Soil]]>",
    ],
)
def test_markup_of_editors_and_publishers_is_not_seen(text):
    assert plain(text) == "Soil"


def test_codes_for_a_missing_value_are_none():
    assert plain("(:unav)") == plain(":tba") == ""
    assert iso_date("0001-01-01T00:00:00") is iso_date("9999-12-31") is None


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("01.04.2019-31.10.2022", "2019-04-01/2022-10-31"),
        ("05/2019-08/2020", "2019-05/2020-08"),
        ("2019-", "2019/.."),
    ],
)
def test_a_period_with_a_bare_hyphen(text, span):
    assert period(text) == span


@pytest.mark.parametrize(
    ("text", "doi"),
    [
        ("https://doi.org/10.5555/x#dataset", "10.5555/x"),
        ("https://doi.org/10.5555/x/?locatt=mode:legacy", "10.5555/x"),
        ("https://doi.org/https://doi.org/10.5555/x", "10.5555/x"),
        ("https://hdl.handle.net/10.5555/x", "10.5555/x"),
        ("https://doi.org/10.5555/x#file-1", None),
        ("10.5555/a,10.5555/b", None),
    ],
)
def test_a_doi_has_nothing_of_its_url(text, doi):
    assert doi_in(text) == doi


@pytest.mark.parametrize(
    "name",
    [
        "Deutscher Wetterdienst",
        "Amt für Umwelt",
        "Saatzucht AG",
        "LINDQVIST Mara",
        "World Bank",
        "United Nations",
    ],
)
def test_no_first_name_is_made_up(name):
    assert name_parts(name) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        "Lindqvist M, Brandt OJ",
        "Lindqvist, M., & Brandt, O. J.",
        "Dr. rer. nat. Mara Lindqvist und Ole Brandt",
    ],
)
def test_people_as_a_bibliography_lists_them(text):
    assert [name_parts(name)[1] for name in names_in(text)] == ["Lindqvist", "Brandt"]
