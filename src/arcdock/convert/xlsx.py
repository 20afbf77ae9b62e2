"""Writes sheets of text as a workbook whose bytes depend on nothing else.

Every cell is a shared string, so none can be a formula. The parts are stored uncompressed: the
output of zlib differs between its builds, and git compresses and diffs plain XML better.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from arcdock.convert.adjustments import Adjustments
from arcdock.kernel.words import printable

MAX_CELL = 32_767
MAX_COLUMNS = 16_384
MAX_ROWS = 1_048_576
_MAX_HEADER = 255
_BITS_AS_BLANKS = str.maketrans("01", " \xa0")

_LOOKS_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)

# The filled cells by column, from 0 and in order.
type Row = dict[int, str]


@dataclass(slots=True)
class Sheet:
    name: str
    rows: list[Row] = field(default_factory=list)
    # The name of an Excel table that covers the rows, the first being its header.
    table: str | None = None


def width(text: str) -> int:
    """The length as Excel counts it, in UTF-16."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int) -> str:
    return text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def write_workbook(path: str, sheets: list[Sheet], adjustments: Adjustments) -> bytes:
    grids = [_within_limits(path, sheet, adjustments) for sheet in sheets]
    texts = dict.fromkeys(chain.from_iterable(map(dict.values, chain.from_iterable(grids))))
    cell_ends = {text: f'" t="s"><v>{index}</v></c>' for index, text in enumerate(texts)}
    # (name, kind, XML) of each part that the workbook itself refers to; sheets come first.
    parts = []
    tables = []
    links = {}
    for number, (sheet, rows) in enumerate(zip(sheets, grids, strict=True), 1):
        xml = _worksheet(rows, cell_ends, has_table=sheet.table is not None)
        parts.append((f"worksheets/sheet{number}.xml", "worksheet", xml))
        if sheet.table is not None:
            name = f"tables/table{number}.xml"
            tables.append((name, "table", _table(number, sheet.table, rows)))
            links[f"xl/worksheets/_rels/sheet{number}.xml.rels"] = [("../" + name, "table")]
    parts.append(("styles.xml", "styles", _STYLES))
    parts.append(("sharedStrings.xml", "sharedStrings", _strings(path, list(texts), adjustments)))
    links["xl/_rels/workbook.xml.rels"] = [(name, kind) for name, kind, _ in parts]
    links["_rels/.rels"] = [("xl/workbook.xml", "officeDocument")]
    parts = [("workbook.xml", "sheet.main", _workbook(sheets)), *parts, *tables]
    return _zipped(
        {"[Content_Types].xml": _content_types(parts)}
        | {name: _relationships(targets) for name, targets in links.items()}
        | {"xl/" + name: xml for name, _, xml in parts}
    )


def _within_limits(path: str, sheet: Sheet, adjustments: Adjustments) -> list[Row]:
    rows = sheet.rows
    if len(rows) > MAX_ROWS or _column_count(rows) > MAX_COLUMNS:
        adjustments.add("The sheet {} of {} was cut to the size of a worksheet.", sheet.name, path)
        rows = [
            {at: text for at, text in row.items() if at < MAX_COLUMNS} for row in rows[:MAX_ROWS]
        ]
    if sheet.table is None:
        return rows
    # A table needs unique headers, whatever their case. arctrl's way is to append spaces.
    headers = {}
    repeats: dict[str, int] = {}
    for at, title in rows[0].items():
        count = repeats[title.lower()] = repeats.get(title.lower(), -1) + 1
        if width(title) + count <= _MAX_HEADER:
            headers[at] = title + " " * count
        else:
            headers[at] = title + f"{count:b}".translate(_BITS_AS_BLANKS)
            adjustments.add(
                "Repeated headers in {} of {} end in no-break spaces.", sheet.name, path
            )
    return [headers, *rows[1:]]


def _column_count(rows: list[Row]) -> int:
    return 1 + max((next(reversed(row)) for row in rows if row), default=-1)


@cache
def _column(index: int) -> str:
    return (_column(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LOOKS_ESCAPED.sub("_x005F_", text.replace("\r", "&#13;"))


def _attribute(text: str) -> str:
    return _escaped(text).replace('"', "&quot;").replace("\t", "&#9;")


def _strings(path: str, texts: list[str], adjustments: Adjustments) -> str:
    joined = "".join(texts)
    if printable(joined) != joined or max(map(len, texts), default=0) > MAX_CELL // 2:
        texts = [_fit_for_cell(path, text, adjustments) for text in texts]
    start, end = '<si><t xml:space="preserve">', "</t></si>"
    items = _escaped("\0".join(texts)).replace("\0", end + start)
    return f"<sst {_MAIN}>{start}{items}{end}</sst>"


def _fit_for_cell(path: str, text: str, adjustments: Adjustments) -> str:
    if (fitted := printable(text)) != text:
        adjustments.add("Control characters in {} became spaces in {}.", text, path)
    if width(fitted) > MAX_CELL:
        adjustments.add("The text {} was cut to the 32,767 characters of a cell in {}.", text, path)
        return cut(fitted, MAX_CELL - 1) + "…"
    return fitted


def _worksheet(rows: list[Row], cell_ends: dict[str, str], *, has_table: bool) -> str:
    starts = ['<c r="' + _column(index) for index in range(_column_count(rows))]
    xml = [f'<worksheet {_MAIN} xmlns:r="{_RELATION}"><sheetData>']
    for index, row in enumerate(rows, 1):
        number = str(index)
        cells = [f"{starts[at]}{number}{cell_ends[text]}" for at, text in row.items()]
        xml.append(f'<row r="{number}">{"".join(cells)}</row>')
    xml.append("</sheetData>")
    if has_table:
        xml.append('<tableParts count="1"><tablePart r:id="rId1"/></tableParts>')
    return "".join(xml) + "</worksheet>"


def _table(number: int, name: str, rows: list[Row]) -> str:
    area = f"A1:{_column(len(rows[0]) - 1)}{max(len(rows), 2)}"
    columns = "".join(
        f'<tableColumn id="{index}" name="{_attribute(header)}"/>'
        for index, header in enumerate(rows[0].values(), 1)
    )
    return (
        f'<table {_MAIN} id="{number}" name="{name}" displayName="{name}" ref="{area}" '
        f'totalsRowShown="0"><autoFilter ref="{area}"/>'
        f'<tableColumns count="{len(rows[0])}">{columns}</tableColumns>'
        '<tableStyleInfo name="TableStyleMedium9" showRowStripes="1"/></table>'
    )


def _workbook(sheets: list[Sheet]) -> str:
    entries = "".join(
        f'<sheet name="{_attribute(sheet.name)}" sheetId="{number}" r:id="rId{number}"/>'
        for number, sheet in enumerate(sheets, 1)
    )
    return f'<workbook {_MAIN} xmlns:r="{_RELATION}"><sheets>{entries}</sheets></workbook>'


def _relationships(targets: list[tuple[str, str]]) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (target, kind) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{entries}</Relationships>'


def _content_types(parts: list[tuple[str, str, str]]) -> str:
    family = "application/vnd.openxmlformats"
    entries = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="{family}-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind, _ in parts
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{family}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{entries}</Types>'
    )


def _zipped(parts: dict[str, str]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, xml in parts.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980.
            entry.create_system = 0
            archive.writestr(entry, _XML + xml)
    return output.getvalue()
