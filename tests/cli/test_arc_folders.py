import json
import shutil
import subprocess
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from arctrl import ARC, ArcAssay, ArcStudy, ArcWorkflow, Person, Publication

from tests.cli.samples import counts, crate, zipped
from tests.cli.test_inputs import read

INVESTIGATION = "isa.investigation.xlsx"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """By arctrl, with gaps for each of which arctrl would refuse to export it."""
    arc = ARC("trial", public_release_date="2020-05-01")
    arc.Contacts.append(Person(last_name="Institute", orcid="none"))
    arc.Contacts.append(Person(first_name="A", last_name="One", orcid="0000-0002-1825-0097"))
    arc.Contacts.append(Person(first_name="B", last_name="Two", orcid="0000-0002-1825-0097"))
    arc.Publications.append(Publication(doi="10.1234/abc"))
    arc.AddRegisteredStudy(ArcStudy("field", title="Plots"))
    arc.AddAssay(ArcAssay("yield"))
    arc.AddWorkflow(ArcWorkflow("analysis", title="Means", version="7.1beta"))
    folder = tmp_path_factory.mktemp("written")
    arc.Write(str(folder))
    return folder


def edit(path, values):
    workbook = openpyxl.load_workbook(path)
    for row in workbook.worksheets[0].iter_rows(max_col=2):
        if row[0].value in values:
            row[1].value = values[row[0].value]
    workbook.save(path)


def nodes(item):
    assert not item.failure
    return {node["@id"]: node for node in json.loads(item.crate)["@graph"]}


def test_an_arc_folder_gives_one_crate_with_nothing_made_up(offline, written, capsys, monkeypatch):
    shutil.copytree(written, "in/arc")
    values = {
        "Investigation Identifier": "M4.4",
        "Investigation Submission Date": date(2019, 2, 1),
    }
    edit(f"in/arc/{INVESTIGATION}", values)
    offline.write({"in/arc/assays/yield/dataset/rows.json": b"[]"})
    files = [path for path in Path("in").rglob("*") if path.is_file()]
    offline.write({"arc.zip": zipped({str(path): path.read_bytes() for path in files})})

    [item] = read("in", full=True)

    graph = nodes(item)
    root = graph["./"]
    assert root["identifier"] == "M4.4"
    assert (root["dateCreated"], root["datePublished"]) == ("2019-02-01", "2020-05-01")
    assert not {"name", "sdDatePublished", "license"} & root.keys()
    people = [graph[link["@id"]] for link in root["creator"]]
    assert [(one.get("givenName"), one["familyName"]) for one in people] == [
        (None, "Institute"),
        ("A", "One"),
        ("B", "Two"),
    ]
    assert graph["studies/field/"]["name"] == "Plots"
    assert graph["workflows/analysis/"]["name"] == "Means"
    said = capsys.readouterr().err
    assert '"Workflow Version" in workflows/analysis/isa.workflow.xlsx' in said

    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert [other.crate for other in read("arc.zip", f"in/arc/{INVESTIGATION}")] == [item.crate] * 2


def test_a_folder_that_cannot_be_read_whole_fails_alone(offline, written):
    for name in ("damaged", "dead", "leaking", "lfs", "nameless", "sound"):
        shutil.copytree(written, f"in/{name}")
    offline.write(
        {
            "secret": b"key",
            "in/damaged/studies/field/isa.study.xlsx": b"PK",
            f"in/lfs/{INVESTIGATION}": b"version https://git-lfs.github.com/spec/v1\n",
        }
    )
    Path("in/dead/studies/other").symlink_to("unmounted")
    Path("in/leaking/LICENSE.md").symlink_to("../../secret")
    edit(f"in/nameless/{INVESTIGATION}", {"Investigation Identifier": None})

    *failed, sound = read("in")

    reasons = ["isa.study.xlsx cannot", "leads nowhere", "leaves the ARC", "lfs pull", "identifier"]
    for item, reason in zip(failed, reasons, strict=True):
        assert reason in item.failure
    assert nodes(sound)["./"]["identifier"] == "trial"


def test_a_clone_is_unchanged_until_a_workbook_is_edited_and_stays_the_same_arc(cli, stack, rdi):
    cli("push", "-", "--rdi", rdi, "--wait", stdin=crate("Böden/2020", keywords="soil"))
    [arc] = cli.json("arcs", "list", "--rdi", rdi)
    subprocess.run(
        ["git", "clone", "-q", stack.git_dir / f"{arc['arc_id']}.git", "arc"], check=True
    )
    assert counts(cli.json("push", "arc", "--rdi", rdi, "--full")) == (0, 0, 1, 0, 0)

    edit(f"arc/{INVESTIGATION}", {"Investigation Title": "Edited"})
    pushed = cli("push", "arc", "--rdi", rdi, "--wait")
    assert "0 new, 1 changed" in pushed.stdout
    assert "arc/ro-crate-metadata.json: the ARC's workbooks are read instead" in pushed.stderr
    assert "Not read" not in pushed.stderr
    [arc] = cli.json("arcs", "list", "--rdi", rdi)
    assert (arc["identifier"], arc["name"]) == ("Böden/2020", "Edited")
    assert counts(cli.json("push", "arc", "--rdi", rdi)) == (0, 0, 1, 0, 0)
