import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.crate.diff import diff
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from tests.crate.samples import CONTEXT, arctrl_crate, crate_bytes


def hash_of(data):
    return fingerprint(read_crate(data)).hash


def with_value(spelling):
    return hash_of(crate_bytes(note="X").replace(b'"X"', spelling.encode()))


def study(modified):
    return {"@id": "studies/s/", "additionalType": "Study", "dateModified": modified}


def workflow(created, **more):
    return {"@id": "w", "additionalType": "WorkflowProtocol", "dateCreated": created, **more}


def stamp(minute, second="00.123"):
    return f"2030-01-01T10:{minute:02}:{second}"


@pytest.mark.parametrize(
    "spellings",
    [
        ("100", "100.0", "1e2", "1.00E+2", "1000e-1"),
        ("1.1", "1.10", "11e-1"),
        ("0", "-0", "0.0", "-0e9"),
        ("12345678901234567890123", "1.2345678901234567890123e22"),
        ('"ä/"', '"\\u00e4\\/"'),
        ('{"a":1,"b":2}', '{ "b": 2,\r\n "a": 1 }'),
        ('{"comment":[{"@id":"a"},"b"]}', '{"comment":["b",{"@id":"a"}]}'),
        ('[{"keywords":["a","b"]}]', '[{"keywords":["b","a"]}]'),
        ('{"hasPart":[{"@id":"a"},"b"]}', '{"hasPart":["b",{"@id":"a"}]}'),
    ],
)
def test_spelling_does_not_count(spellings):
    assert len({with_value(spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("12345678901234567890123", "12345678901234567890124"),
        ("0.1", "0.1000000000000000000000000000000000001"),
        ("1e400", "1e401"),
        ("1", "true"),
        ("1.5", '"1.5"'),
        ('["a","b"]', '["b","a"]'),
        ('{"hasPart":["a"]}', '{"hasPart":["a","a"]}'),
    ],
)
def test_any_other_difference_counts(one, other):
    assert with_value(one) != with_value(other)


@pytest.mark.parametrize(
    "serialised_at",
    [
        lambda m: arctrl_crate(
            "x", study(stamp(m)), datePublished=stamp(m), sdDatePublished=stamp(m + 10)
        ),
        lambda m: arctrl_crate("x", study(stamp(m)), datePublished=stamp(m + 1, "00.1234567Z")),
        lambda m: arctrl_crate("x", datePublished="2020-05-01", sdDatePublished=stamp(m)),
        lambda m: arctrl_crate("x", workflow(stamp(m), sdPublisher={"@id": "#o"})),
    ],
)
def test_made_up_dates_do_not_count_if_arctrl_wrote_them(serialised_at):
    by_others = (serialised_at(minute) | {"@context": CONTEXT} for minute in (1, 30))
    assert len({hash_of(json.dumps(one).encode()) for one in by_others}) == 2
    assert len({hash_of(json.dumps(serialised_at(minute)).encode()) for minute in (1, 30)}) == 1


@pytest.mark.parametrize(
    "edited_to",
    [
        lambda m: arctrl_crate("x", datePublished=stamp(m)),
        lambda m: arctrl_crate("x", datePublished=stamp(m), sdDatePublished=stamp(12, "00.124")),
        lambda m: arctrl_crate("x", datePublished=stamp(m + 20), sdDatePublished=stamp(10)),
        lambda m: arctrl_crate("x", datePublished=stamp(m, "00"), sdDatePublished=stamp(5)),
        lambda m: arctrl_crate("x", study(stamp(m)), datePublished=stamp(40)),
        lambda m: arctrl_crate(
            "x", study(stamp(m)), datePublished=stamp(5), sdDatePublished="2030"
        ),
        lambda m: arctrl_crate(
            "x", {"@id": "a", "dateModified": stamp(m)}, sdDatePublished=stamp(5)
        ),
        lambda m: arctrl_crate("x", workflow(stamp(m))),
        lambda m: arctrl_crate("x", sdDatePublished=stamp(m, "00.000Z")),
        lambda m: arctrl_crate("x", datePublished=stamp(m, "00.0000000"), sdDatePublished=stamp(5)),
        lambda m: arctrl_crate("x", workflow(stamp(m, "00.000"), sdPublisher={"@id": "#o"})),
        lambda m: arctrl_crate("x", study(stamp(m)), datePublished=stamp(m)),
    ],
)
def test_real_dates_count(edited_to):
    assert len({hash_of(json.dumps(edited_to(minute)).encode()) for minute in (1, 2)}) == 2


def test_differences_name_root_properties_and_entity_types():
    before = crate_bytes("x", {"@id": "#o", "@type": "Organization", "name": "A"})
    after = crate_bytes("x", {"@id": "#o", "@type": "Organization", "name": "B"}, name="Other")
    differences = fingerprint(read_crate(after)).differences(fingerprint(read_crate(before)))
    assert differences == ["Organization entities", "name"]


keys = st.sampled_from(["name", "hasPart", "author", "@type", "ü"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)


def shuffled(value, random, key=None):
    if isinstance(value, dict):
        items = random.sample(list(value.items()), len(value))
        return {key: shuffled(item, random, key) for key, item in items}
    if isinstance(value, list):
        items = [shuffled(item, random) for item in value]
        return random.sample(items, len(items)) if key in ("@graph", "hasPart") else items
    return value


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.dictionaries(keys, values), max_size=4), st.randoms(use_true_random=False))
def test_order_never_counts_and_an_added_node_always_does(nodes, random):
    original = hash_of(crate_bytes("x", *nodes))
    other = json.dumps(
        shuffled(json.loads(crate_bytes("x", *nodes)), random), indent=2, ensure_ascii=False
    )
    assert hash_of(other.encode()) == original
    assert hash_of(crate_bytes("x", *nodes, {})) != original


def comment(name, text):
    return {
        "@id": f"#Comment_{name}".replace(" ", "_"),
        "@type": "Comment",
        "name": name,
        "text": text,
    }


def links(*nodes):
    return [{"@id": node["@id"]} for node in nodes]


def test_the_roots_comments_on_its_rdi_do_not_count():
    added = [comment(name, "edal") for name in ("RDI", "RDI Description", "RDI URL")]
    own = comment("Licence", "CC0")
    for sent, stored in (
        (crate_bytes("x"), crate_bytes("x", *added, comment=links(*added))),
        (crate_bytes("x", comment=[]), crate_bytes("x", comment=added[0])),
        (
            crate_bytes("x", own, comment=links(own)[0]),
            crate_bytes("x", own, *added, comment=links(own, *added)),
        ),
    ):
        one, other = read_crate(sent), read_crate(stored)
        assert fingerprint(one) == fingerprint(other)
        assert not diff(one, other).changes


def test_a_studys_comment_of_that_name_counts():
    def with_text(text):
        shared = comment("RDI", text)
        return crate_bytes(
            "x", shared, {"@id": "s", "comment": links(shared)}, comment=links(shared)
        )

    assert hash_of(with_text("a")) != hash_of(with_text("b"))
