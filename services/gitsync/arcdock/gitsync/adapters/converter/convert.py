"""Turns a crate into the files of its ARC."""

import io
import json
from datetime import UTC, datetime
from typing import Any

import msgspec
import xlsxwriter
from arctrl import ARC

from arcdock.crate.payload import read_crate
from arcdock.crate.stamps import without_made_up_dates
from arcdock.crate.text import as_utf8
from arcdock.gitsync.conversion import (
    CRATE_PATH,
    LICENSE_PATH,
    ConversionError,
    ConvertedArc,
    is_managed,
)


def convert(crate: bytes) -> ConvertedArc:
    try:
        utf8 = as_utf8(crate)
        payload = read_crate(utf8)
        document = {"@context": payload.context, "@graph": without_made_up_dates(payload)}
        arc = ARC.from_rocrate_json_string(json.dumps(document, default=float))
        if arc.License:
            arc.License.Path = LICENSE_PATH
        files = {contract.path: _content(contract.dto) for contract in arc.GetWriteContracts()}
    except Exception as error:
        raise ConversionError(str(error)[:500]) from None
    files[CRATE_PATH] = msgspec.json.format(utf8, indent=2) + b"\n"
    if not all(map(is_managed, files)):
        raise ConversionError("An identifier cannot name a folder.")
    return ConvertedArc(arc.Title or "", arc.Description or "", files, ())


def _content(dto: Any) -> bytes:
    if dto is None:
        return b""
    if isinstance(value := dto.item, str):
        return value.encode()
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        for source in value.GetWorksheets():
            sheet = book.add_worksheet(source.Name)
            for cell in source.CellCollection.GetCells():
                sheet.write_string(cell.RowNumber - 1, cell.ColumnNumber - 1, str(cell.Value))
    return output.getvalue()
