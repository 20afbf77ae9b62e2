"""Reads converted ARCs back with openpyxl and with stock arctrl."""

import io
import json
import tempfile
from pathlib import Path

import openpyxl
from arctrl import ARC

from arcdock.convert.result import CRATE_PATH, is_managed
from arcdock.crate.payload import read_crate
from arcdock.crate.stamps import without_made_up_dates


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
    payload = read_crate(crate)
    document = {"@context": payload.context, "@graph": without_made_up_dates(payload)}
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


def assert_sound(arc):
    assert all(map(is_managed, arc.files))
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
