"""Reads a workbook for arctrl, with each cell as the text that a spreadsheet shows."""

import io
import warnings
from datetime import date, datetime, time
from typing import Any

import openpyxl
from openpyxl.worksheet.worksheet import Worksheet

from arcdock.convert.private_arctrl import module

# By row and column, from 1.
type Cells = dict[tuple[int, int], str]

_Workbook = module("fable_modules.fs_spreadsheet.fs_workbook").FsWorkbook
_to_sheet = module("fable_modules.fs_spreadsheet_py.worksheet").to_fs_worksheet

# ARC tools give the tables of all sheets one name, for which openpyxl would refuse the workbook.
Worksheet.add_table = lambda sheet, table: sheet.tables.add(table)  # type: ignore[method-assign,assignment]
# openpyxl warns of each style and extension that it drops, but only values are read here.
warnings.filterwarnings("ignore", module="openpyxl")


def read_workbook(content: bytes) -> tuple[Any, dict[str, Cells]]:
    """arctrl's workbook, and the same cells by the name of their sheet."""
    workbook, sheets, results = _Workbook(), {}, None
    for sheet in openpyxl.load_workbook(io.BytesIO(content)).worksheets:
        # `_cells` is used because openpyxl's row iterators create every empty cell up to the last
        # styled one.
        cells = sheet._cells = {at: c for at, c in sheet._cells.items() if c.value is not None}
        for cell in cells.values():
            value: object = cell.value
            if cell.data_type == "f":
                results = results or openpyxl.load_workbook(io.BytesIO(content), data_only=True)
                # Text that begins with "=", which arctrl writes as a formula, has no result.
                result = results[sheet.title][cell.coordinate].value
                value = getattr(value, "text", value) if result is None else result
            cell.value = _text(value)
        if cells:
            sheets[sheet.title] = {at: str(cell.value) for at, cell in cells.items()}
            converted = _to_sheet(sheet)
            converted.RescanRows()
            workbook.AddWorksheet(converted)
    return workbook, sheets


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
