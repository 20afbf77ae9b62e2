"""The short way through JSON-LD gives what pyld gives."""

import json
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.sources.formats import json_ld, plain_json_ld
from arcdock.sources.records import SourceError
from tests.sources.shapes import simple

BASE = "https://rdi.example/d/1"
TEXTS = st.sampled_from(
    [
        *(
            "Soil",
            "",
            " ",
            "a, b",
            "Dataset",
            " Person ",
            "schema:Place",
            "17",
            "#x",
            "/d/2",
            "../x",
        ),
        *("_:b", "https://x.example/a", "https://x.example/a b", "doi:10.5072/1", "dct:x", "sc"),
    ]
)
KEYS = st.sampled_from(
    [
        *("name", "url", "keywords", "license", "coordinates", "en", "two words", "id", "type"),
        *("@id", "@type", "@graph", "schema:name", "dct:title", "https://schema.org/name"),
    ]
)
ODD_KEYS = st.sampled_from(
    ["@list", "@reverse", "@index", "@language", "@x", "x:y", "dct", "ä", ""]
)
CONTEXTS = st.sampled_from(
    [
        *(
            "https://schema.org",
            ["https://schema.org/"],
            {"@vocab": "https://schema.org"},
            None,
            {},
        ),
        *(
            {"name": "https://x.example/n"},
            {"@language": "de"},
            {"@language": "en-GB", "@vocab": "http://schema.org/"},
            {"@language": None},
            {"@base": "https://b.example/"},
            {"@import": "https://c.example/"},
        ),
    ]
)
TAGGED = st.fixed_dictionaries({"@value": TEXTS, "@language": st.sampled_from(["de", "en-GB", ""])})


def nodes(values):
    keys = st.one_of(*[KEYS] * 9, ODD_KEYS)
    return st.builds(
        lambda node, context: node | context,
        st.dictionaries(keys, values, max_size=5),
        st.just({}) | st.fixed_dictionaries({"@context": CONTEXTS}),
    )


VALUES = st.recursive(
    TEXTS | TAGGED | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | nodes(inner),
    max_leaves=8,
)


def read(document):
    """As text, so that the order of the keys counts too."""
    try:
        return json.dumps(json_ld.nodes_in(document, BASE, 0))
    except SourceError as error:
        return str(error)


def read_by_pyld(document):
    with mock.patch.object(plain_json_ld, "expanded", side_effect=plain_json_ld.NotPlainError):
        return read(document)


@settings(max_examples=200)
@given(nodes(VALUES))
def test_both_ways_agree(document):
    assert read(document) == read_by_pyld(document)


def test_a_usual_record_needs_no_processor():
    record = simple("a") | {
        "creator": [{"@type": "Person", "name": "Eva Kern"}],
        "keywords": "a, b",
    }
    with mock.patch.object(json_ld, "_expanded", side_effect=AssertionError):
        text = read(record)
    assert text == read_by_pyld(record)
    assert "Eva Kern" in text
