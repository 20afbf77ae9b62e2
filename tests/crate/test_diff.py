import json

from hypothesis import given, settings
from hypothesis import strategies as st

from arcdock.crate.diff import Change, diff
from arcdock.crate.fingerprint import fingerprint
from arcdock.crate.payload import read_crate
from benchmarks.crates import generate
from tests.crate.samples import crate, crate_bytes


def changes(before, after):
    return list(diff(read_crate(before), read_crate(after)).changes)


def test_it_speaks_of_entities_and_properties_with_the_root_first():
    before = crate_bytes("a", {"@id": "#ada", "name": "Ada", "age": 1}, description="Soil")
    after = crate_bytes("a", {"@id": "#ada", "name": "Ada L.", "age": "1"}, keywords=["x", "y"])
    assert changes(before, after) == [
        Change("./", "description", "Soil", None),
        Change("./", "keywords", None, '["x","y"]'),
        Change("#ada", "age", "1", '"1"'),
        Change("#ada", "name", "Ada", "Ada L."),
    ]


def test_made_up_dates_are_no_change():
    assert changes(generate("small", 1), generate("small", 1, serialisation=1)) == []


def test_a_long_value_is_shown_where_it_differs_and_a_long_list_is_counted():
    before, after = (crate_bytes(description="x" * 50_000 + end) for end in "ab")
    [change] = changes(before, after)
    assert (change.before, change.after) == (f"…{'x' * 100}a", f"…{'x' * 100}b")
    many = read_crate(crate_bytes("a", *({"@id": f"#{n}"} for n in range(1500))))
    found = diff(read_crate(crate_bytes("a")), many)
    assert (len(found.changes), found.omitted) == (1000, 500)


values = st.recursive(
    st.sampled_from([None, True, 1, 1.0, "1", "", "null"]),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"hasPart": inner}),
    max_leaves=3,
)
nodes = st.dictionaries(st.sampled_from(["@id", "@type", "hasPart", "author"]), values, max_size=2)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(nodes, max_size=3), st.lists(nodes, max_size=1), st.randoms())
def test_it_finds_a_change_just_where_an_upload_would(shared, extra, random):
    def shuffled(value):
        if isinstance(value, list):
            return random.sample([shuffled(item) for item in value], len(value))
        return {k: shuffled(v) for k, v in value.items()} if isinstance(value, dict) else value

    graphs = shared, shuffled(shared[len(extra) :] + extra)
    before, after = (read_crate(json.dumps(crate("a", *graph)).encode()) for graph in graphs)
    found = diff(before, after).changes
    assert bool(found) == (fingerprint(before).hash != fingerprint(after).hash)
    assert all(change.before != change.after for change in found)


def test_a_long_id_or_name_is_not_repeated_in_full():
    node = {"@id": "i" * 95_000, "p" * 5000: 1} | {f"k{n}": n for n in range(1000)}
    found = diff(None, read_crate(crate_bytes("x", node)))
    assert len(found.changes) == 1000
    assert sum(len(one.entity + one.property) for one in found.changes) < 300_000
