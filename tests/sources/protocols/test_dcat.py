import json
import random

import pytest

from arcdock.sources.site import Site
from benchmarks.catalogues import dcat
from tests.sources.protocols.listing import listed
from tests.sources.pulling import Puller

PREFIXES = """
@prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix hydra: <http://www.w3.org/ns/hydra/core#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix vcard: <http://www.w3.org/2006/vcard/ns#> . @prefix : <https://example.org/d#> .
"""
RDF_XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:dcat="http://www.w3.org/ns/dcat#" xmlns:dct="http://purl.org/dc/terms/">
<dcat:Dataset rdf:about="https://example.org/d#a"><dct:title>Böden</dct:title></dcat:Dataset>
</rdf:RDF>"""
JSON_LD = {
    "@id": "https://example.org/d#a",
    "@type": "http://www.w3.org/ns/dcat#Dataset",
    "http://purl.org/dc/terms/title": "Böden",
}


def turtle(*pages):
    return lambda query: PREFIXES + pages[int(query.get("page", 1)) - 1]


def described(name):
    return f':{name} a dcat:Dataset ; dct:title "{name}" . '


@pytest.mark.parametrize(
    "body",
    [
        RDF_XML.encode("latin-1"),
        RDF_XML.replace("ISO-8859-1", "UTF-16").encode("utf-16"),
        json.dumps([JSON_LD]),
        "\ufeff" + json.dumps({"@graph": [JSON_LD]}),
        PREFIXES + ':a a dcat:Dataset ; dct:title "Böden" .',
        '<https://example.org/d#a> a <http://www.w3.org/ns/dcat#Dataset> ; <x:y/title> "Böden" .',
    ],
)
async def test_each_syntax_gives_the_same_dataset(body):
    listing = await listed("dcat", lambda query: body)
    iri = "https://example.org/d#a"
    assert listing.ids == [iri]
    assert listing.datasets == [{"@type": "Dataset", "@id": iri, "name": "Böden"}]


async def test_pages_are_followed_and_counted():
    listing = await listed("dcat", lambda query: dcat(query, 250))
    assert (len(set(listing.ids)), set(listing.totals), listing.errors) == (250, {250}, [])


async def test_pages_in_a_circle_end_the_list():
    server = turtle(
        described("a") + "[] hydra:next <?page=2> .", described("b") + '[] hydra:next "?page=2" .'
    )
    listing = await listed("dcat", server)
    assert (len(listing.records), listing.errors) == (2, ["Its pages lead in a circle"])


async def test_a_broken_page_keeps_the_earlier_ones():
    listing = await listed("dcat", turtle(described("a") + "[] hydra:next <?page=2> .", ":b a"))
    assert len(listing.records) == 1
    assert "not valid Turtle" in listing.errors[0]


async def test_a_context_is_never_fetched(website):
    body = json.dumps({"@context": f"{website.url}/context", **JSON_LD})
    listing = await listed("dcat", lambda query: body)
    assert "is not fetched" in listing.errors[0]
    assert website.requests == []


async def test_only_what_the_catalogue_holds_is_a_record():
    first = """:c a dcat:Catalog ; dcat:dataset :a, :later, :never . :a dct:source :foreign .
        :s a dcat:DataService ; dct:title "API" . [] hydra:next <?page=2> ."""
    server = turtle(first + described("a") + described("foreign"), described("later"))
    listing = await listed("dcat", server)
    found = {record.id.partition("#")[2]: bool(record.error) for record in listing.records}
    assert found == {"a": False, "later": False, "never": True}


async def test_an_iri_with_a_space_spoils_nothing():
    listing = await listed("dcat", turtle(described("a") + ":a dcat:landingPage <http://x/a b> ."))
    assert listing.datasets[0]["url"] == "http://x/a b"


async def test_a_record_is_the_same_in_any_order_and_beside_any_other():
    statements = [
        described("a"),
        *(f':a dcat:keyword "{word}" . ' for word in "xyz"),
        *(f':a dct:creator [ foaf:name "{name}" ] . ' for name in "PQR"),
        ":a dct:relation :b ; dct:publisher :p . :p foaf:made :a . ",
    ]
    bodies = set()
    for seed in range(6):
        random.Random(seed).shuffle(statements)
        listing = await listed("dcat", turtle("".join(statements) + described("b") * (seed % 2)))
        bodies.add(listing.records[0].body)
    assert len(bodies) == 1


async def test_dcat_ap_becomes_schema_org():
    page = """:a a dcat:Dataset ; dct:title "Soil"@en ; dct:issued "2020-01-02" ;
      dct:creator ([ a foaf:Person ; foaf:name "Zoe Zell" ] [ foaf:name "Ada Lind" ]) ;
      dcat:contactPoint [ vcard:fn "Desk" ; vcard:hasEmail <mailto:desk@example.org> ],
        [ vcard:fn '[{"maintainer_name": "Ole Berg", "maintainer_email": "ole@example.org"}]' ] ;
      dct:temporal [ dcat:startDate "2001" ] ; dct:spatial [ dcat:bbox "POINT (11 51)" ] ;
      dcat:theme :agri ; dct:accrualPeriodicity "daily" ;
      dcat:distribution [ a dcat:Distribution ; dcat:accessURL :page ; dcat:downloadURL :file ;
        dct:license :cc ; dct:format "CSV" ] ."""
    [dataset] = (await listed("dcat", turtle(page))).datasets
    at = "https://example.org/d#"
    assert dataset == {
        "@type": "Dataset",
        "@id": f"{at}a",
        "name": {"@value": "Soil", "@language": "en"},
        "datePublished": "2020-01-02",
        "creator": [{"@type": "Person", "name": "Zoe Zell"}, {"name": "Ada Lind"}],
        "maintainer": [
            {"name": "Desk", "email": "desk@example.org"},
            {"name": "Ole Berg", "email": "ole@example.org"},
        ],
        "temporalCoverage": "2001/..",
        "spatialCoverage": {"@type": "Place", "geo": "POINT (11 51)"},
        "keywords": {"@type": "DefinedTerm", "name": f"{at}agri"},
        "accrualPeriodicity": "daily",
        "distribution": {
            "@type": "DataDownload",
            "contentUrl": f"{at}file",
            "url": f"{at}page",
            "encodingFormat": "CSV",
            "license": f"{at}cc",
        },
    }


async def test_one_files_licence_is_not_the_datasets():
    page = described("a") + ":a dcat:distribution [ dct:license :cc ], [ dct:title 'Other' ] ."
    assert "license" not in (await listed("dcat", turtle(page))).datasets[0]


async def test_datasets_that_differ_in_a_fragment_or_have_no_iri_keep_their_own_arcs(website):
    nameless = '[] a dcat:Dataset ; dct:title "Same" ; dct:identifier "{}" ; dcat:keyword "old" . '
    page = PREFIXES + described("a") + described("b") + nameless.format(1) + nameless.format(2)
    pull, site = Puller(website), Site.of(f"{website.url}/c", kind="dcat", rate=1000)
    website.pages["/c"] = page
    identifiers = set((await pull(site)).arcs)
    assert (len(identifiers), pull.failures) == (4, [])
    assert (len((await pull(site)).seen), pull.crates) == (4, [])
    website.pages["/c"] = page.replace('"old"', '"new"').replace('"b"', '"B"')
    assert (set((await pull(site)).arcs), len(pull.crates)) == (identifiers, 3)
