"""The second measure of fidelity passes a right ARC, and fails each spoiled one."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.fidelity.cells import Cell
from benchmarks.fidelity.labels import FIELDS, Label, labels_in
from benchmarks.fidelity.meaning import Outcome, judge_meaning
from benchmarks.scenarios.fidelity import fidelity
from benchmarks.servers import Server
from benchmarks.session import Plan, Session

LINE = "1 | Soil cores | Kern; @Soil Institute | 2019 | 10.5072/s | CC0 | 11,51,12,52 | 2004/.."
LABEL = Label("1", dict(zip(FIELDS, LINE.split(" | ")[1:], strict=True)))
ROWS = {
    "Investigation Title": "Soil cores of Saxony",
    "Investigation Public Release Date": "2019-03-04",
    "Comment[DOI]": "10.5072/s",
    "LICENSE": "CC0 1.0",
    "Comment[Spatial coverage]": "Box: 51 11 52 12",
    "Comment[Temporal coverage]": "2004/..",
}
PEOPLE = [
    Cell(f"Investigation Person {row}", text, column)
    for column, person in enumerate(
        [
            {"First Name": "Eva", "Last Name": "Kern", "Roles": "author"},
            {"Last Name": "Soil Institute", "Roles": "author"},
        ]
    )
    for row, text in person.items()
]
DATASET = {
    "doi": "10.5072/s",
    "licenses": [{"name": "CC0 1.0", "url": None}],
    "lacks": [],
    "places": [{"name": None, "boxes": [{"west": 11, "south": 51, "east": 12, "north": 52}]}],
    "periods": ["2004/.."],
}
ARC = Outcome([*map(Cell, ROWS, ROWS.values()), *PEOPLE], DATASET, set(FIELDS))


def faults(arc, label=LABEL):
    return {(one.field, one.verdict) for one in judge_meaning(label, arc) if one.verdict != "right"}


@pytest.mark.parametrize(("row", "field"), list(zip(ROWS, FIELDS[:1] + FIELDS[2:], strict=True)))
def test_a_value_in_another_cell_is_wrong(row, field):
    assert faults(ARC) == set()
    moved = [replace(one, label="Comment[Other]") if one.label == row else one for one in ARC.cells]
    assert (field, "wrong") in faults(replace(ARC, cells=moved))


def test_a_split_organisation_a_swapped_box_and_a_failed_search_are_wrong():
    split = Cell("Investigation Person First Name", "Soil", 1)
    swapped = [{"name": None, "boxes": [{"west": 51, "south": 11, "east": 52, "north": 12}]}]
    spoiled = Outcome([*ARC.cells, split], DATASET | {"places": swapped}, {*FIELDS} - {"period"})
    assert faults(spoiled) == {(name, "wrong") for name in ("creators", "place", "period")}


def test_a_licence_or_doi_that_the_source_lacks_is_false():
    label = Label("1", LABEL.values | {"doi": "-", "licence": "-"})
    assert faults(ARC, label) == {("doi", "false"), ("licence", "false")}


async def test_labelled_records_go_the_whole_way(stack, rdi, tmp_path):
    record = {
        "@type": "Dataset",
        "identifier": "10.5072/s",
        "name": "Soil cores",
        "creator": ["Kern, Eva", "Soil Institute"],
        "datePublished": "2019",
        "license": "CC0",
        "spatialCoverage": {"geo": {"box": "51 11 52 12"}},
        "temporalCoverage": "since 2004",
    }
    (folder := tmp_path / "records").mkdir()
    (folder / "1.json").write_text(json.dumps(record))
    (labels := tmp_path / "labels").write_text(f"# A comment\n{LINE}\n2 | no dataset\n")
    assert labels_in(labels) == [LABEL, Label("2", {})]
    program = str(Path(sys.executable).with_name("arcdock"))
    plan = Plan((), 0, 0, 0, 0, records=[folder], labels=labels, program=program)
    session = Session(Server("arcdock", stack.url, stack.git_dir.parent), plan)
    session.new_rdi = lambda: rdi
    [result] = [result async for result in fidelity(session)]
    assert (result.faults, result.figures) == ([], {**dict.fromkeys(FIELDS, 100), "false": 0})
