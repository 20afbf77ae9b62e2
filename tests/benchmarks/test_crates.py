import json
from statistics import mean

import pytest
from arctrl import ARC

from benchmarks.crates import HUGE_SCALE, SHAPES, generate


def root(crate):
    return next(node for node in json.loads(crate)["@graph"] if node["@id"] == "./")


@pytest.mark.parametrize(
    ("shape", "size"), [("tiny", 1500), ("small", 9000), ("medium", 30_000), ("large", 480_000)]
)
def test_a_shape_has_its_stated_size_and_varies(shape, size):
    sizes = [len(generate(shape, seed)) for seed in range(12)]
    assert mean(sizes) == pytest.approx(size, rel=0.1)
    assert len(set(sizes)) > 6


def test_the_huge_crate_has_its_stated_size():
    crate = generate("large", 0, scale=HUGE_SCALE)
    assert len(crate) == pytest.approx(3_000_000, rel=0.1)
    assert len(json.loads(crate)["@graph"]) == pytest.approx(6000, rel=0.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_crate_is_repeatable_and_fits_on_one_line(shape):
    line = generate(shape, 1, one_line=True)
    assert b"\n" not in line
    assert json.loads(line) == json.loads(generate(shape, 1))


@pytest.mark.parametrize("shape", ["tiny", "small", "medium"])
def test_stock_arctrl_finds_every_table(shape):
    crate = generate(shape, 2, identifier="plot 7")
    arc = ARC.from_rocrate_json_string(crate.decode())
    rows = [table.RowCount for part in [*arc.Studies, *arc.Assays] for table in part.Tables]
    assert (arc.Identifier, arc.Title) == ("plot 7", root(crate)["name"])
    assert rows == [SHAPES[shape].rows] * SHAPES[shape].tables
