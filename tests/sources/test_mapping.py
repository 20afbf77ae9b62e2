"""From a page's bytes to a crate, and on to its workbooks."""

import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.convert.convert import convert
from arcdock.crate.payload import read_crate
from arcdock.sources.formats.page import read as read_page
from arcdock.sources.identity.evidence import names_for
from arcdock.sources.pull import reading
from arcdock.sources.records import Crate, Document, Signpost, SourceError
from tests.sources.shapes import LICENCE, ORCID, SHAPES, arc, ckan, html, simple
from tests.support.catalogs import entry

BASE = "https://rdi.example"
URL = f"{BASE}/page"


def read(body, *, content_type="text/html", link=""):
    """The page's one crate, named as in a first pull; or its signpost; or None."""
    body = body() if callable(body) else body
    body = getattr(body, "body", body)
    body = body if isinstance(body, bytes) else body.encode()
    found = reading.read(
        Document(URL, body, content_type, link, listed_as=URL), read_page, None, ""
    )
    if not found or isinstance(found, Signpost):
        return found or None
    [one] = found
    if isinstance(one, SourceError):
        raise one
    name = next(names_for(one.evidence, lambda _: False))
    return Crate(name, one.content if one.identifier else reading.crate_from(one.content, name))


def described(body, **options):
    return json.loads(entry(read(body, **options).utf8))


def rows_of(workbook, sheet=0):
    cells = openpyxl.load_workbook(io.BytesIO(workbook)).worksheets[sheet].values
    return [[cell for cell in row if cell] for row in cells]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_property_reaches_the_workbooks(shape):
    _, identifier, page = shape(BASE, 7, "Soil cores")
    crate = read(page)
    assert read_crate(crate.utf8).identifier == crate.identifier == identifier

    converted = convert(crate.utf8)
    sheet = {row[0]: row[1:] for row in rows_of(converted.files["isa.investigation.xlsx"]) if row}
    assert sheet["Comment[Original identifier]"] == [identifier]
    assert sheet["Investigation Title"] == ["Soil cores"]
    assert "Cores from Böden &" in sheet["Investigation Description"][0]
    assert sheet["Investigation Public Release Date"] == ["2024-03-01"]
    assert sheet["Comment[dateModified]"] == ["2024-05-02"]
    assert sheet["Comment[Keywords]"] == ["carbon; soil"]
    assert sheet["Comment[Publisher]"] == ["Example Repository"]
    assert sheet["Investigation Publication DOI"] == ["10.5072/article"]
    assert sheet["Investigation Person First Name"][0] == "First"
    assert sheet["Investigation Person Last Name"][0] == "Author"
    assert sheet["Investigation Person Affiliation"] == ["Example University"]
    assert sheet["Investigation Person Roles"][0] == "author"
    assert ORCID.endswith(sheet["Comment[ORCID]"][0])
    assert converted.files["LICENSE"].decode().strip() == LICENCE
    _, *files = rows_of(converted.files["assays/distributions/isa.assay.xlsx"], sheet=1)
    assert [row[-2:] for row in files] == [[f"{BASE}/files/7/{n}", "text/csv"] for n in range(2)]
    assert not [text for text in converted.adjustments if "left out" in text or "no place" in text]


def test_blank_node_labels_and_shuffling_change_no_byte():
    _, _, render = ckan(BASE, 1, "Soil")
    pages = [render().body for _ in range(8)]
    assert len(set(pages)) == 8
    assert len({read(page).utf8 for page in pages}) == 1


def test_files_are_found_from_the_page_and_a_vague_date_is_kept():
    files = [{"contentUrl": "files/a.csv"}, {"url": "/b.csv"}, "https://files.example/c.csv"]
    page = html(simple("a", name=None, distribution=files, datePublished="2020"))
    urls = {file["contentUrl"] for file in described(page)["distribution"]}
    assert urls == {f"{BASE}/files/a.csv", f"{BASE}/b.csv", files[2]}
    workbook = convert(read(page).utf8).files["isa.investigation.xlsx"]
    assert ["Investigation Public Release Date", "2020"] in rows_of(workbook)


def test_the_signpost_of_an_article_is_not_followed():
    link = '</api/1>; rel="describedby"; type="application/ld+json"'
    assert read(html({"@type": "ScholarlyArticle", "name": "x"}), link=link) is None
    assert read(html(), link=link) == Signpost(f"{BASE}/api/1", to_crate=False)


CLEAN = read(html(simple("a", description="Böden", version="1.10"))).utf8
FIELDS = '"identifier": "a", "name": "Soil", "description": "Böden", "version": 1.10'


@pytest.mark.parametrize(
    "context",
    [
        "http://schema.org",
        "https://schema.org/",
        "http://www.schema.org",
        "schema.org",
        "https://schema.org/docs/jsonldcontext.json",
        {"@vocab": "https://schema.org/"},
        {"@vocab": "http://schema.org"},
        {"@vocab": "schema.org"},
        {"@context": {"@vocab": "https://schema.org/"}},
        {"@language": "en", "@vocab": "https://schema.org/", "id": "@id", "type": "@type"},
        ["https://schema.org", {"dct": "http://purl.org/dc/terms/"}],
        ["https://rdi.example/context.jsonld", "https://schema.org"],
        {"@version": 1.1, "@import": "https://schema.org/"},
        {"@vocab": "https://schema.org/", "data": {"@id": "http://x.example/d", "@type": "@json"}},
        None,
    ],
    ids=str,
)
def test_each_spelling_of_the_context_gives_the_same_crate(context):
    script = f'{{"@context": {json.dumps(context)}, "@type": "Dataset", {FIELDS}}}'
    assert read(html(script)).utf8 == CLEAN


@pytest.mark.parametrize(
    "script",
    [
        f'{{"type": "Dataset", {FIELDS}}}',
        f'{{"@context": {{"s": "http://schema.org"}}, "@type": "s:Dataset", {FIELDS}}}',
        f'{{"@context": {{"all": "@graph", "a": "@type"}}, "all": [{{"a": "Dataset", {FIELDS}}}]}}',
        f'[{{"@type": "WebSite", "name": "x"}}, {{"@type": ["Dataset", "Thing"], {FIELDS}}}]',
        f'{{"@type": "WebPage", "mainEntity": {{"@type": "schema:Dataset", {FIELDS}}}}}',
        f'{{"@id": "#all", "@graph": [{{"@type": "Dataset", {FIELDS}}}]}}',
        f'//<![CDATA[\n{{"@type": "Dataset", {FIELDS}, }};\n//]]>',
        f'<!-- {{"@type": "Dataset", /* made by hand */ {FIELDS}, "keywords": ["",]}} -->',
        f'{{"@type": "Dataset", "@id": null, "creator": [null, {{"@id": []}}], {FIELDS}}}',
        f'[{{"note": "two\nlines, C:\\data"}}, {{"@type": "Dataset", "size": NaN, {FIELDS}}}]',
        '{"@context": {"s": "https://schema.org/", "title": "s:name"}, "@type": "s:Dataset",'
        ' "s:identifier": {"@type": "PropertyValue", "value": "a"},'
        ' "title": [{"@value": "Soil", "@language": "en"}],'
        ' "https://schema.org/description": " Böden ", "s:version": {"@value": "1.10"}}',
    ],
)
def test_sloppy_or_roundabout_json_ld_gives_the_same_crate(script):
    assert read(html("{broken breadcrumbs", script)).utf8 == CLEAN


@pytest.mark.parametrize(
    ("encoding", "content_type", "head"),
    [
        ("utf-8", "text/html", ""),
        ("utf-8-sig", "text/html; charset=iso-8859-1", ""),
        ("utf-16", "text/html", ""),
        ("cp1252", "text/html; charset=ISO-8859-1", ""),
        ("cp1252", "text/html", '<meta charset="windows-1252">'),
        ("cp1252", "", ""),
    ],
)
def test_each_encoding_gives_the_same_crate(encoding, content_type, head):
    page = html(f'{{"@type": "Dataset", {FIELDS}}}', head=head)
    assert read(page.encode(encoding), content_type=content_type).utf8 == CLEAN


def test_a_script_after_the_end_of_the_page_or_alone_is_read():
    script = f'{{"@type": "Dataset", {FIELDS}}}'
    late = f"<html><body>x</body></html><SCRIPT TYPE='application/LD+JSON'>{script}</SCRIPT>"
    assert read(late).utf8 == read(script.encode("utf-16")).utf8 == CLEAN


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"identifier": ["local-1", "doi:10.5072/X"]}, "doi:10.5072/X"),
        ({"identifier": 17}, "17"),
        ({"identifier": {"name": "DOI", "url": "https://doi.org/10.5072/x"}}, None),
        ({"identifier": "", "@id": "https://doi.org/10.5072/x"}, None),
        ({"identifier": None, "@id": "_:b0", "url": "/datasets/1"}, f"{BASE}/datasets/1"),
        ({"identifier": None, "@id": "#dataset"}, URL),
        ({"identifier": "inPress"}, URL),
    ],
)
def test_a_new_arc_gets_the_best_identifier(fields, expected):
    crate = read(html(simple("") | fields))
    assert crate.identifier == (expected or "https://doi.org/10.5072/x")


def graph(*nodes):
    return {"@context": "https://schema.org", "@graph": list(nodes)}


def stub(name, **fields):
    return {"@type": "Dataset", "@id": f"{BASE}/{name}", "name": name, **fields}


@pytest.mark.parametrize(
    "document",
    [
        graph(stub("other"), stub("own", url=URL + "/")),
        graph(stub("other"), stub("own", hasPart={"@id": f"{BASE}/other"})),
        graph(stub("other"), stub("own", isPartOf={"@id": f"{BASE}/other"})),
        graph(stub("own", isBasedOn=stub("other"), citation=stub("third"))),
        graph(stub("own"), {"@type": "DataCatalog", "dataset": {"@id": f"{BASE}/own"}}),
        graph(stub("other"), stub("own"), {"mainEntity": {"@id": f"{BASE}/own"}}),
    ],
)
def test_of_several_datasets_the_pages_own_counts(document):
    assert described(html(document))["name"] == "own"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\x89PNG\r\n\x1a\n\x00\xff",
        html(),
        html({"@type": "DataCatalog", "dataset": [stub("a"), stub("b")]}),
        html(graph(stub("a"), stub("b"), {"dataset": [{"@id": f"{BASE}/{n}"} for n in "ab"]})),
        html({"@context": {"@vocab": "http://www.w3.org/ns/dcat#"}, **stub("a")}),
    ],
    ids=range(6),
)
def test_a_page_that_only_lists_datasets_or_has_none_gives_nothing(body):
    assert read(body) is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (html('{"@type": "Dataset", "name": "a "quoted" word"}'), "malformed.*column"),
        (html('{"@type": "Dataset", "name": "cut'), "malformed"),
        (html(simple("a") | {"@context": {"name": []}}), "not valid"),
        (json.dumps(arc(" ")), "RO-Crate is not valid.*identifier"),
        (json.dumps(arc("a"))[:-3], "RO-Crate is not valid.*Malformed"),
        (json.dumps(arc("a"))[:60], "malformed"),
    ],
    ids=range(6),
)
def test_a_dataset_that_cannot_be_read_is_an_error(body, cause):
    with pytest.raises(SourceError, match=cause):
        read(body)


def test_a_crate_is_passed_on_as_it_is():
    text = json.dumps(arc("a", name="Böden"), indent=1)
    assert read(text).utf8 == read(html(text)).utf8 == text.encode()


def test_a_crate_whose_root_is_a_url_is_mapped():
    descriptor = {"@id": "ro-crate-metadata.json", "about": {"@id": f"{BASE}/own"}}
    crate = arc("a") | {"@graph": [descriptor, stub("other"), stub("own")]}
    assert read(json.dumps(crate)).identifier == f"{BASE}/own"


@pytest.mark.parametrize(
    ("link", "head"),
    [
        ('</c>; rel=describedby; type="application/ld+json;profile=https://w3id.org/ro/crate"', ""),
        ('</x>; rel="item", </c>; profile="https://w3id.org/ro/crate"; rel="describedby"', ""),
        ("", '<link rel="describedby" href="c" profile="https://w3id.org/ro/crate">'),
    ],
)
def test_a_signpost_to_a_crate_goes_before_the_pages_own_description(link, head):
    assert read(html(simple("a"), head=head), link=link) == Signpost(f"{BASE}/c", to_crate=True)


KEYS = ["name", "@id", "@type", "@value", "@list", "value", "url", "givenName", "affiliation"]
TEXTS = st.text(max_size=8) | st.sampled_from([ORCID, LICENCE, "./", "Person", "=1+1", "_:b", "#"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)
PROPERTIES = st.sampled_from(
    ["identifier", "creator", "license", "citation", "distribution", "keywords", "datePublished"]
)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(PROPERTIES, VALUES))
def test_any_values_give_a_crate_that_converts_or_a_named_error(fields):
    try:
        crate = read(html(simple("a") | fields))
    except SourceError as error:
        assert "JSON-LD is not valid" in str(error)
    else:
        assert convert(crate.utf8).title == "Soil"
        assert json.loads(entry(crate.utf8))["identifier"] == crate.identifier


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(PROPERTIES | st.sampled_from(["hasPart", "comment", "url"]), VALUES))
def test_any_valid_crate_has_an_entry(fields):
    fields.pop("identifier", None)
    crate = json.dumps(arc("a", {"@id": "#", **fields}, **fields)).encode()
    assert json.loads(entry(crate))["identifier"] == "a"
