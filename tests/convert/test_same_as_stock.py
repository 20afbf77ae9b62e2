"""We write the files and cells that stock arctrl writes, apart from those that it gets wrong."""

import json
import re
from pathlib import Path

import pytest

from arcdock.convert.convert import convert
from tests.convert.arcs import content, exported, fields, stock_files
from tests.convert.crates import Crate, field_trial

SHARED = Path(__file__).parents[3] / "shared"
ALL_SHARED = sorted([*SHARED.glob("cases/*.json"), *SHARED.glob("corpus/syncs/*.json")])
# Stock arctrl fails on the other two, or writes an ARC that it cannot open.
STOCK_CONVERTS = [
    path for path in SHARED.glob("corpus/syncs/arc-*") if "schemaorg" not in path.name
]


# It makes up IRIs, repeats a column's header as a factor's name, writes "()" for no accession, and
# gives each protocol of a table the parameters of all.
WRONG_IN_STOCK = re.compile("Accession|Source REF|Factor Name|Platform|Protocol (Name|Param|Comp)")


def assert_same_as_stock(crate):
    arc, stock = convert(crate), stock_files(crate)
    ours_alone = {path for path in arc.files if path.endswith((".yml", ".json"))} | {"README.md"}
    assert arc.files.keys() - ours_alone == stock.keys()
    for path in (path for path in stock if path.endswith(".xlsx")):
        ours, theirs = content(path, arc.files[path]), content(path, stock[path])
        assert [sheet[0] for sheet in ours] == [sheet[0] for sheet in theirs]
        assert labels(ours[0])[: len(labels(theirs[0]))] == labels(theirs[0])
        for name, *_ in theirs:
            held = fields(arc.files, path, name)
            for label, cells in fields(stock, path, name).items():
                if not WRONG_IN_STOCK.search(label) and '{"@id"' not in "".join(cells):
                    wanted = {cell.removeprefix("mailto:").replace(" ()", "") for cell in cells}
                    assert wanted <= set(held[label]), (path, name, label)
    return arc


def labels(sheet):
    first_column = (text for place, text in sheet[2].items() if re.fullmatch(r"A\d+", place))
    return [text for text in first_column if not text.startswith("Comment")]


def test_every_part_of_the_mapping():
    arc = assert_same_as_stock(field_trial(rows=6).encoded())
    assert arc.adjustments == ()
    [root] = [node for node in exported(arc) if node["@id"] == "./"]
    assert (arc.title, arc.description) == (root["name"], root["description"])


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
    from arctrl.py.Core.Helper import regex

    assert regex.ActivePatterns__007CRegex_007C__007C.__module__ == regex.__name__


@pytest.mark.parametrize("path", ALL_SHARED, ids=lambda path: path.stem)
def test_shared_crates_open_and_export(path):
    arc = convert(path.read_bytes())
    assert exported(arc)
    assert json.loads(arc.files["ro-crate-metadata.json"]) == json.loads(path.read_bytes())


@pytest.mark.parametrize("path", sorted(STOCK_CONVERTS), ids=lambda path: path.stem)
def test_shared_crates_have_stock_cells(path):
    assert_same_as_stock(path.read_bytes())
