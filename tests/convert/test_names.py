"""Identifiers, sheets, comments and columns, wherever they occur."""

import pytest

from arcdock.convert.convert import convert
from arcdock.convert.result import is_managed
from tests.convert.arcs import comments, opened, parts, rows
from tests.convert.crates import FOLDERS, Crate

IDENTIFIERS = [
    *("10.1234/a.b", "10.1234/a_b", "https://example.org/x", "Böden", "土壌", "../../out", ".git"),
    *("a\\b", "a\nb", "NUL", "x" * 300, "MISSING_IDENTIFIER_1", "plain", "PLAIN", "plain"),
]
SHEETS = [
    *(
        "n" * 40,
        "n" * 41,
        "N/P [1]: a?*\\",
        "'quoted'",
        "🌱" * 16,
        "a\x00b",
        " ",
        "Sheet",
        "History",
    ),
    *(
        "Study",
        "Assay",
        "isa_study",
        "isa_assay",
        "ISA_RUN",
        "isa_datamap",
        "plain",
        "PLAIN",
        "a&<b>",
    ),
]


@pytest.mark.parametrize("kind", FOLDERS)
def test_identifiers_become_folders_and_keep_their_originals(kind):
    crate = Crate()
    for identifier in IDENTIFIERS:
        crate.part(kind, identifier)
    found = parts(opened(convert(crate.encoded())), kind)
    originals = [comments(part).get("Original identifier", part.Identifier) for part in found]
    assert sorted(originals) == sorted(IDENTIFIERS)
    assert not {"NUL", "x" * 300} & {part.Identifier for part in found}


def test_a_mapped_identifier_does_not_depend_on_its_neighbours():
    alone, among = Crate(), Crate()
    among.part("Study", "Bäden")
    among.part("Study", "Boeden")
    for crate in (alone, among):
        crate.part("Study", "Böden")
    path = "studies/Boeden-cf6d5a78/isa.study.xlsx"
    assert convert(alone.encoded()).files[path] == convert(among.encoded()).files[path]


def test_of_two_with_one_identifier_the_one_in_that_folder_keeps_it():
    crate = Crate()
    crate.part("Assay", "a", "#early", name="copy")
    crate.part("Assay", "a", "assays/a/", name="original")
    assert opened(convert(crate.encoded())).GetAssay("a").Title == "original"


@pytest.mark.parametrize("identifier", [None, "", " ", []])
def test_a_missing_identifier_comes_from_the_id(identifier):
    crate = Crate()
    crate.part("Study", identifier, "studies/my%20study/")
    arc = convert(crate.encoded())
    assert "studies/my study/isa.study.xlsx" in arc.files
    assert "has no identifier" in arc.adjustments[0]


def test_the_identifier_of_the_root():
    arc = convert(Crate(identifier=" https://doi.org/10.1234/ä ").encoded())
    assert comments(opened(arc)) == {"Original identifier": "https://doi.org/10.1234/ä"}
    assert len(arc.adjustments) == 1


@pytest.mark.parametrize("kind", ["Study", "Assay", "Run"])
def test_every_table_gets_a_sheet_and_keeps_its_name(kind):
    crate = Crate()
    crate.part(kind, "x", about=[crate.process(name) for name in SHEETS])
    [part] = parts(opened(convert(crate.encoded())), kind)
    kept = comments(part)
    names = [kept.get(f"Original name of sheet {t.Name}", t.Name) for t in part.Tables]
    assert [name or " " for name in names] == [name.replace("\x00", " ") for name in SHEETS]
    assert all(table.RowCount == 1 for table in part.Tables)


@pytest.mark.parametrize("kind", ["Investigation", "Publication", *FOLDERS])
def test_no_comment_is_lost(kind):
    names = ["A", "A", "A (2)", "a", "", "<A>", "<>", "two\nlines", "x" * 40_000, "dateModified"]
    names += ["Title", "Identifier", "Study Title", "Investigation Title", "DOI"]
    crate = Crate()
    held = {"comment": [crate.comment(name, str(rank)) for rank, name in enumerate(names)]}
    if kind == "Investigation":
        crate.root |= held
    elif kind == "Publication":
        crate.root["citation"] = crate.add("ScholarlyArticle", headline="On barley", **held)
    else:
        crate.part(kind, "x", **held)
    loaded = opened(convert(crate.encoded()))
    owners = {"Investigation": [loaded], "Publication": loaded.Publications}
    [owner] = owners.get(kind) or parts(loaded, kind)
    by_value = {value: name for name, value in comments(owner).items()}
    assert by_value.keys() >= {str(rank) for rank in range(len(names))}
    assert [by_value[rank] for rank in "012"] == ["A", "A (3)", "A (2)"]


def test_comments_that_clash_with_those_arctrl_adds():
    crate = Crate()
    notes = ['Comment {Name = "ORCID", Value = "none"}', 'says "hello"']
    person = crate.add(
        "Person",
        "https://orcid.org/0000-0000-0000-000X",
        givenName="G",
        disambiguatingDescription=notes,
    )
    modified = crate.comment("dateModified", "often")
    crate.part("Study", "s", dateModified="2020-01-02", comment=modified, creator=person)
    [study] = opened(convert(crate.encoded())).Studies
    assert sorted(comments(study).values()) == ["2020-01-02", "often"]
    assert study.Contacts[0].ORCID == "0000-0000-0000-000X"
    assert comments(study.Contacts[0]) == {
        "ORCID (other)": "none",
        "Disambiguating description": 'says "hello"',
    }


@pytest.mark.parametrize("kind", ["Study", "Assay", "Run"])
def test_every_parameter_gets_a_column(kind):
    names = ["pH", "PH", "pH", "", "two\nlines", "x" * 300, "x" * 301, "a;b", "[x]", '"q"\t&']
    crate = Crate()
    values = [crate.value(name, str(rank), propertyID="X:1") for rank, name in enumerate(names)]
    crate.part(kind, "x", about=[crate.process("t", parameterValue=values)])
    [part] = parts(opened(convert(crate.encoded())), kind)
    cells = list(part.Tables[0].GetRow(0))[1:-1]
    assert [cell.AsTerm.NameText for cell in cells] == [str(rank) for rank in range(len(names))]


def test_hundreds_of_repeated_headers_stay_within_the_limit_of_excel():
    crate = Crate()
    values = [crate.value(f"p{rank}", str(rank), unitText="mm") for rank in range(260)]
    crate.part("Assay", "a", about=[crate.process("t", parameterValue=values)])
    arc = convert(crate.encoded())
    table = opened(arc).GetAssay("a").Tables[0]
    assert table.ColumnCount == 262
    assert table.GetCellAt(260, 0).AsUnitized[1].NameText == "mm"
    assert "no-break spaces" in arc.adjustments[0]


def test_semicolons_change_in_lists_but_not_in_tables():
    crate = Crate()
    roles = [crate.term("writer; editor"), crate.term("curator")]
    person = crate.add("Person", givenName="G", jobTitle=roles)
    tools = [crate.value("Kit", "a;b", "Component"), crate.value("Long", "x" * 40_000, "Component")]
    protocol = crate.add("LabProtocol", labEquipment=tools[::-1])
    crate.part(
        "Study", "s", creator=person, about=[crate.process("t", executesLabProtocol=protocol)]
    )
    crate.part("Workflow", "w", mainEntity=crate.tool(computationalTool=tools))
    arc = convert(crate.encoded())
    [study] = opened(arc).Studies
    assert [role.NameText for role in study.Contacts[0].Roles] == ["writer, editor", "curator"]
    assert "a;b" in rows(arc, "studies/s/isa.study.xlsx", "t")[1]
    assert any("Study Person Roles" in sentence for sentence in arc.adjustments)


@pytest.mark.parametrize(
    "path",
    [
        *(
            ".arc/config",
            ".gitlab-ci.yml",
            ".gitattributes",
            "README.rst",
            "LICENSE.md",
            "LICENSE\n",
        ),
        *("assays/a/dataset/data.csv", "assays/a/dataset/isa.assay.xlsx", "assays/a/results.xlsx"),
        *("studies/../isa.study.xlsx", "assays/a/isa.study.xlsx", "workflows/w/tool.cwl"),
        *("runs/r/other.yml", "/isa.investigation.xlsx", "studies/s/protocols/README.md"),
    ],
)
def test_other_files_are_not_managed(path):
    assert not is_managed(path)
