"""The fidelity scenario must notice each way in which an ARC can wrong its record."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.fidelity.cells import Cell
from benchmarks.fidelity.judge import Arc, judge, paired
from benchmarks.fidelity.records import json_record, records_in
from benchmarks.scenarios.fidelity import fidelity
from benchmarks.servers import Server
from benchmarks.session import Plan, Session

RECORD = {
    "@context": "https://schema.org",
    "@type": "Dataset",
    "identifier": "https://doi.org/10.5555/soil.1",
    "name": "Soil &amp; water",
    "description": "Cores from three plots near the river",
    "datePublished": "Thu Aug 25 10:13:30 CEST 2016",
    "license": "$licenceLink",
    "creator": [
        {"name": "Lindqvist, Mara", "email": "mara@example.org"},
        {"name": "Brandt, Ole", "email": "ole@example.org"},
    ],
}
CELLS = [
    Cell("Comment[DOI]", "10.5555/soil.1"),
    Cell("Investigation Title", "Soil & water"),
    Cell("Investigation Description", RECORD["description"]),
    Cell("Investigation Public Release Date", "2016-08-25"),
    Cell("Investigation Person First Name", "Mara", 0),
    Cell("Investigation Person Last Name", "Lindqvist", 0),
    Cell("Investigation Person Email", "mara@example.org", 0),
    Cell("Investigation Person First Name", "Ole", 1),
    Cell("Investigation Person Last Name", "Brandt", 1),
    Cell("Investigation Person Email", "ole@example.org", 1),
]


def wrongs(cells, adjustments=()):
    verdicts = judge(json_record("a", RECORD), Arc(cells, adjustments))
    return sorted((one.outcome, one.reported) for one in verdicts if one.outcome != "whole")


@pytest.mark.parametrize(
    ("at", "change", "outcomes"),
    [
        (0, {}, []),
        (0, {"label": "Investigation Publication PubMed ID"}, ["false"]),
        (1, {"label": "Comment[Title]"}, ["lost"]),
        (1, {"text": "Soil &amp; water"}, ["cut", "false"]),
        (2, {"text": "Cores from three plots near"}, ["cut"]),
        (2, {"text": json.dumps({"name": RECORD["description"]})}, ["false"]),
        (2, {"text": RECORD["description"] + " in spring"}, ["false"]),
        (3, {"text": "2016-08-24"}, ["false", "lost"]),
        (6, {"contact": 1}, ["lost"]),
    ],
)
def test_each_sabotage_is_seen(at, change, outcomes):
    cells = [*CELLS[:at], replace(CELLS[at], **change), *CELLS[at + 1 :]]
    assert wrongs(cells) == [(outcome, False) for outcome in outcomes]


def test_a_placeholder_in_a_cell_is_false_and_a_loss_may_be_reported():
    assert wrongs([*CELLS, Cell("LICENSE", "$licenceLink")]) == [("false", False)]
    assert wrongs(CELLS[1:], ["The identifier of ./ was left out."]) == [("lost", True)]
    assert wrongs(CELLS[1:], ["The identifier of ./ was respelled."]) == [("lost", False)]


def test_xml_records_find_their_arcs_and_one_without_an_arc_is_lost(tmp_path):
    for name in ("oak", "elm"):
        text = f"<MD><title><Text>Tree {name}</Text></title><role codeListValue='owner'/></MD>"
        (tmp_path / f"{name}.xml").write_text(text)
    arc = Arc([Cell("Investigation Title", "Tree oak"), Cell("Comment[Role]", "owner")])
    pairs = paired(records_in(tmp_path), [arc])
    assert [(one.subject, one.outcome) for pair in pairs for one in judge(*pair)] == [
        ("title", "lost"),
        ("role", "lost"),
        ("title", "whole"),
        ("role", "whole"),
    ]


async def test_records_go_the_whole_way(stack, rdi, tmp_path):
    (path := tmp_path / "records.json").write_text(json.dumps([RECORD, {"@type": "Taxon"}]))
    program = str(Path(sys.executable).with_name("arcdock"))
    session = Session(
        Server("arcdock", stack.url, stack.git_dir.parent),
        Plan((), 0, 0, 0, 0, records=[path], program=program),
    )
    session.new_rdi = lambda: rdi
    [result] = [result async for result in fidelity(session)]
    assert (result.faults, result.figures["whole"], result.figures["fields"]) == ([], 8, 8)
