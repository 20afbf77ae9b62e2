import json

import pytest

from arcdock.crate.payload import InvalidCrateError, read_crate
from arcdock.crate.text import as_utf8
from arcdock.kernel.errors import InvalidError, TooLargeError
from tests.crate.samples import CONTEXT, crate, crate_bytes


def problems_of(data):
    with pytest.raises(InvalidError) as refused:
        read_crate(as_utf8(data))
    return [(problem.type, problem.loc) for problem in refused.value.problems]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (" soil\n", "soil"),
        (["soil"], "soil"),
        (["soil", "other"], "soil"),
        ({"@value": "soil"}, "soil"),
        ([{"@value": "soil", "@language": "en"}], "soil"),
        (2026, "2026"),
        (0, "0"),
        (1.5, "1.5"),
    ],
)
def test_every_form_of_text_is_read(written, read):
    payload = read_crate(crate_bytes(written, name=written, description=written))
    assert payload.identifier == read
    assert payload.name.strip() == payload.description.strip() == read


@pytest.mark.parametrize("identifier", ["", " \t", None, [], {}, True, {"@id": "#x"}])
def test_an_identifier_must_be_text(identifier):
    assert problems_of(crate_bytes(identifier)) == [
        ("identifier_missing", ("@graph", "1", "identifier"))
    ]


@pytest.mark.parametrize(
    "identifier",
    [{"@type": "PropertyValue", "value": " doi:10.1/x"}, {"@id": "#doi"}, [{"@id": "#doi"}, "b"]],
)
def test_an_identifier_may_be_a_property_value(identifier):
    document = crate(identifier)
    document["@graph"].append({"@id": "#doi", "name": "DOI", "value": {"@value": "doi:10.1/x"}})
    assert read_crate(json.dumps(document).encode()).identifier == "doi:10.1/x"


def test_every_problem_is_named_at_once():
    assert problems_of(b'{"@graph": [{"@id": "other"}, 7]}') == [
        ("missing", ("@context",)),
        ("node_invalid", ("@graph", "1")),
        ("root_missing", ("@graph",)),
    ]


@pytest.mark.parametrize("graph", [[], {}, None, "text"])
def test_the_graph_must_be_a_list_with_something_in_it(graph):
    data = json.dumps({"@context": CONTEXT, "@graph": graph}).encode()
    assert problems_of(data) == [("graph_invalid", ("@graph",))]


def test_a_refused_crate_keeps_its_readable_identifier():
    with pytest.raises(InvalidCrateError) as refused:
        read_crate(json.dumps({"@graph": crate("soil")["@graph"]}).encode())
    assert refused.value.identifier == "soil"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"NaN", "not_a_number"),
        (b"-Infinity", "not_a_number"),
        (b'"\xe4"', "encoding"),
        (b'"\xed\xa0\x80"', "encoding"),
        (b'"\\ud800"', "lone_surrogate"),
        (b'"\\udc00 and more"', "lone_surrogate"),
        (b"[1,]", "json_invalid"),
        (b"[" * 100_000, "too_deep"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_json_is_refused_with_its_cause(value, cause):
    assert problems_of(crate_bytes(note="X").replace(b'"X"', value)) == [(cause, ())]


def test_nesting_stops_at_100_levels():
    def nested(levels):  # The crate, its graph and the root are three.
        return crate_bytes(note="X").replace(b'"X"', b"[" * (levels - 3) + b"]" * (levels - 3))

    assert read_crate(nested(100)).identifier == "soil-2026"
    assert problems_of(nested(101)) == [("too_deep", ())]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_other_encodings_become_utf8(encoding):
    text = json.dumps(crate("Böden 🌱"), ensure_ascii=False)
    assert as_utf8(text.encode(encoding)) == text.encode()


def test_size_stops_at_64_mib():
    limit = 64 << 20
    assert len(as_utf8(b" " * limit)) == limit
    with pytest.raises(TooLargeError):
        as_utf8(b" " * (limit + 1))
