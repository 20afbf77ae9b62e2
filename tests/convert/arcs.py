"""Reads converted ARCs back with openpyxl and with stock arctrl."""

import io
import json
import re
import tempfile
from pathlib import Path

import openpyxl
from arctrl import ARC

CRATE_PATH = "ro-crate-metadata.json"
# The ARC specification's files, and arctrl's placeholders, within a part's folder.
FILES_OF_PARTS = {
    "studies": {"isa.study.xlsx", "protocols/.gitkeep", "resources/.gitkeep"},
    "assays": {"isa.assay.xlsx", "protocols/.gitkeep", "dataset/.gitkeep"},
    "workflows": {"isa.workflow.xlsx", "workflow.cwl"},
    "runs": {"isa.run.xlsx", "run.cwl", "run.yml"},
}


def content(path, data):
    """A workbook's sheets in order, with their tables and filled cells; other files as they are."""
    if not path.endswith(".xlsx"):
        return data
    return [
        (
            sheet.title,
            [(table.displayName, table.ref) for table in sheet.tables.values()],
            {cell.coordinate: cell.value for row in sheet.rows for cell in row if cell.value},
        )
        for sheet in openpyxl.load_workbook(io.BytesIO(data))
    ]


def contents(files):
    return {path: content(path, data) for path, data in files.items() if path != CRATE_PATH}


def without_crate(arc):
    return {path: data for path, data in arc.files.items() if path != CRATE_PATH}


def stock_files(crate):
    """What stock arctrl writes for the crate without its made-up dates."""
    document = json.loads(crate)
    [root] = [node for node in document["@graph"] if node.get("@id") == "./"]
    # arctrl fills these with the time of the export, so they share their minute.
    dates = [(root, "sdDatePublished"), (root, "datePublished")]
    dates += [(node, "dateModified") for node in document["@graph"]]
    minute = root.get("sdDatePublished", root.get("datePublished", "none"))[:16]
    made_up = [(node, key) for node, key in dates if node.get(key, "").startswith(minute)]
    for node, key in made_up if len(made_up) > 1 else ():
        del node[key]
    with tempfile.TemporaryDirectory() as folder:
        ARC.from_rocrate_json_string(json.dumps(document)).Write(folder)
        written = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in written}


def opened(arc):
    """The ARC as `ARC.load` reads it, once it has proved sound."""
    assert_sound(arc)
    with tempfile.TemporaryDirectory() as folder:
        for path, data in arc.files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)
        return ARC.load(folder)


def exported(arc):
    """The graph of the crate that stock arctrl makes of the ARC, as DataHUB's pipeline does."""
    return json.loads(opened(arc).ToROCrateJsonString())["@graph"]


def fields(files, path="isa.investigation.xlsx", sheet=None):
    """The filled cells by the label of their row, or in a table by the header of their column."""
    book = openpyxl.load_workbook(io.BytesIO(files[path]))
    held = book[sheet] if sheet else book.worksheets[0]
    found = {}
    for label, *cells in zip(*held.values, strict=True) if held.tables else held.values:
        if label and any(cells):
            found.setdefault(label.strip(), []).extend(filter(None, cells))
    return found


def assert_sound(arc):
    for path in arc.files.keys() - {"isa.investigation.xlsx", "LICENSE", "README.md", CRATE_PATH}:
        folder, name, *rest = path.split("/", 2)
        allowed = FILES_OF_PARTS[folder] | {"README.md", "isa.datamap.xlsx"}
        if name != ".gitkeep" or rest:
            assert re.fullmatch("[A-Za-z0-9_ -]+", name)
            assert rest[0] in allowed
    assert len({path.lower() for path in arc.files}) == len(arc.files)
    for path, data in arc.files.items():
        if path.endswith(".xlsx"):
            _assert_excel_accepts(openpyxl.load_workbook(io.BytesIO(data)))


def _assert_excel_accepts(book):
    names = book.sheetnames
    assert len({name.lower() for name in names}) == len(names)
    for sheet in book:
        assert 0 < len(sheet.title.encode("utf-16-le")) <= 62
        assert not set(sheet.title) & set("[]:*?/\\")
        assert "'" not in sheet.title[0] + sheet.title[-1]
        cells = [cell for row in sheet.rows for cell in row if cell.value is not None]
        assert {cell.data_type for cell in cells} <= {"s"}
        assert all(len(cell.value.encode("utf-16-le")) <= 2 * 32_767 for cell in cells)
        for table in sheet.tables.values():
            headers = [column.name.replace("x005F_", "") for column in table.tableColumns]
            assert headers == [cell.value for cell in sheet[1]]
            assert len({header.lower() for header in headers}) == len(headers)
            assert max(map(len, headers)) <= 255


def comments(owner):
    return {comment.Name: comment.Value for comment in owner.Comments}


def parts(loaded, kind):
    found = {"Study": "Studies", "Assay": "Assays", "Workflow": "Workflows", "Run": "Runs"}[kind]
    return list(getattr(loaded, found))


def rows(arc, path, sheet):
    book = openpyxl.load_workbook(io.BytesIO(arc.files[path]))
    return [list(row) for row in book[sheet].values]
