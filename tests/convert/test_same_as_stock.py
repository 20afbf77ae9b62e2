"""Guards the speed-ups: where stock arctrl converts a crate, we write the same cells."""

import json
from pathlib import Path

import pytest

from arcdock.convert.convert import convert
from tests.convert.arcs import contents, opened, stock_files
from tests.convert.crates import Crate, field_trial

SHARED = Path(__file__).parents[3] / "shared"
ALL_SHARED = sorted([*SHARED.glob("cases/*.json"), *SHARED.glob("corpus/syncs/*.json")])
# Stock arctrl fails on the other two, or writes an ARC that it cannot open.
STOCK_CONVERTS = [
    path for path in SHARED.glob("corpus/syncs/arc-*") if "schemaorg" not in path.name
]


def assert_same_as_stock(crate):
    arc = convert(crate)
    assert contents(arc.files) == contents(stock_files(crate))
    return arc


def test_every_part_of_the_mapping():
    arc = assert_same_as_stock(field_trial(rows=6).encoded())
    assert arc.adjustments == ()
    loaded = opened(arc)
    assert (arc.title, arc.description) == (loaded.Title, loaded.Description)


def test_the_smallest_crate():
    assert_same_as_stock(Crate().encoded())


def test_a_study_whose_rows_differ_in_protocol_unit_and_factor():
    crate = Crate()
    rows = []
    for row in range(9):
        unit = {"unitText": "mm"} if row % 2 else {}
        tool = (
            {"reagent": crate.value("Buffer", str(row % 2), "Component", **unit)} if row > 2 else {}
        )
        factors = [crate.value(name, "x", "FactorValue") for name in ("Soil", "Rain")[: row % 3]]
        rows.append(
            crate.process(
                "treat",
                executesLabProtocol=crate.add("LabProtocol", name=f"p{row % 3}", **tool),
                parameterValue=[crate.value("Depth", str(row), **unit)] * (row % 3),
                result=crate.sample(f"s{row}", additionalProperty=factors),
            )
        )
    crate.part("Study", "s", about=rows)
    assert_same_as_stock(crate.encoded())


def test_stock_arctrl_keeps_its_own_helpers():
    from arctrl.py.Core.Helper import hash_codes

    assert hash_codes.hash_string.__module__ == hash_codes.__name__


@pytest.mark.parametrize("path", ALL_SHARED, ids=lambda path: path.stem)
def test_shared_crates_open(path):
    arc = convert(path.read_bytes())
    assert opened(arc).Identifier
    assert json.loads(arc.files["ro-crate-metadata.json"]) == json.loads(path.read_bytes())


@pytest.mark.parametrize("path", sorted(STOCK_CONVERTS), ids=lambda path: path.stem)
def test_shared_crates_have_stock_cells(path):
    assert_same_as_stock(path.read_bytes())
