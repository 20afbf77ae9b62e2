"""Stores arctrl's tables and sheets in plain lists. What goes into each cell is still its own."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from arcdock.convert.nodes import LinkedNode
from arcdock.convert.private_arctrl import module
from arcdock.convert.speedups.runtime import Function, items, to_linked
from arcdock.convert.xlsx import Row, Sheet

_storage = module("Core.Table.arc_table_aux")
_ArcTable = module("Core.Table.arc_table").ArcTable
_header_texts = module("Spreadsheet.AnnotationTable.composite_header").to_string_cells
_cell_texts = module("Spreadsheet.AnnotationTable.composite_cell").to_string_cells
_annotation_table = module("Spreadsheet.AnnotationTable.arc_table")
_datamap_columns = module("Spreadsheet.DatamapTable.datamap_column")
_comments = module("Spreadsheet.Metadata.comment")

# Tags of arctrl's unions.
_FREE_TEXT_CELL, _UNIT_CELL = 1, 2
_FACTOR_HEADER, _PARAMETER_HEADER = 2, 3
_PROTOCOL_HEADERS = (0, 4, 5, 6, 7, 8)


class Workbook(list[Sheet]):
    AddWorksheet = list.append


def once_per_node(function: Function) -> Function:
    """Many rows share one value, sample or protocol. The result lives as long as the node."""

    @wraps(function)
    def remembering(node: LinkedNode, *rest: Any) -> Any:
        if function not in node.mapped:
            node.mapped[function] = function(node, *rest)
        return node.mapped[function]

    return remembering


def align_by_headers(keep_order: bool, rows: Any) -> tuple[list[Any], Any]:
    """The next column is the next one of the first unfinished row; rows that have it next join."""
    cells: dict[int, Any] = {}
    titles: dict[int, str] = {}
    rows = [items(row) for row in items(rows)]
    shapes: dict[tuple[str, ...], list[int]] = {}
    for index, row in enumerate(rows):
        for header, cell in row:
            cells[id(cell)] = cell
            if id(header) not in titles:
                titles[id(header)] = header.ToString()
        shapes.setdefault(tuple([titles[id(header)] for header, _ in row]), []).append(index)
    # The shapes of row that wait for each title, with how far they have come.
    waiting: dict[str, list[tuple[str, ...]]] = {}
    done = dict.fromkeys(shapes, 0)
    for shape in filter(None, shapes):
        waiting.setdefault(shape[0], []).append(shape)
    headers: list[Any] = []
    columns = {}
    for first, (first_row, *_) in shapes.items():
        while (place := done[first]) < len(first):
            column: dict[int, int] = {}
            for shape in waiting.pop(first[place]):
                column |= {index: id(rows[index][done[shape]][1]) for index in shapes[shape]}
                done[shape] += 1
                if done[shape] < len(shape):
                    waiting.setdefault(shape[done[shape]], []).append(shape)
            columns[len(headers)] = _storage.ColumnValueRefs_Sparse(column)
            headers.append(rows[first_row][place][0])
    return headers, _storage.ArcTableValues(columns, cells, len(rows))


def _excerpt(table: Any, columns: list[int], rows: list[int]) -> Any:
    cells = dict(table.ValueMap)
    kept = {}
    for place, index in enumerate(columns):
        held = table.ColumnRefs[index].item
        filled = {new: held[old] for new, old in enumerate(rows) if old in held}
        if len(filled) < len(rows):
            like = cells[held[max(held)]]
            blank = _storage.get_empty_cell_for_header(table.Headers[index], like)
            cells[id(blank)] = blank
            filled = dict.fromkeys(range(len(rows)), id(blank)) | filled
        kept[place] = _storage.ColumnValueRefs_Sparse(filled)
    headers = [table.Headers[index] for index in columns]
    values = _storage.ArcTableValues(kept, cells, len(rows))
    return _ArcTable.from_arc_table_values(table.Name, headers, values)


def on_distinct_rows(get_protocols: Function) -> Function:
    """A study's protocols: arctrl derives one from every row and then drops the repeats."""

    def protocols(table: Any) -> Any:
        tags = [header.tag for header in table.Headers]
        varying = [index for index, tag in enumerate(tags) if tag in _PROTOCOL_HEADERS]
        held = [table.ColumnRefs[index].item for index in varying]
        content = {
            key: cell.item if cell.tag == _FREE_TEXT_CELL else key
            for key, cell in table.ValueMap.items()
        }
        rows: dict[tuple[Any, ...], int] = {}
        for row in range(table.RowCount):
            rows.setdefault(tuple([content.get(column.get(row)) for column in held]), row)
        parameters = [index for index, tag in enumerate(tags) if tag == _PARAMETER_HEADER]
        return get_protocols(_excerpt(table, sorted(varying + parameters), list(rows.values())))

    return protocols


def on_factor_columns(get_processes: Function) -> Function:
    """A study's factors: arctrl derives every process to find them, but one row has them all."""

    def processes(table: Any) -> Any:
        factors = [index for index, one in enumerate(table.Headers) if one.tag == _FACTOR_HEADER]
        return get_processes(_excerpt(table, factors, [0])) if factors else to_linked([])

    return processes


def metadata_rows(table: Any, prefix: str | None = None) -> list[list[str]]:
    titles = [(key, f"{prefix} {key}" if prefix else key) for key in items(table.keys)]
    titles += [(key, _comments.Comment_wrapCommentKey(key)) for key in items(table.comment_keys)]
    columns = range(1, table.column_count)
    held = table.matrix.get
    return [[title, *[held((key, column), "") for column in columns]] for key, title in titles]


def append_row(number: int, row: list[str], sheet: Sheet) -> None:
    sheet.rows.append({at: text for at, text in enumerate(row) if text.strip()})


def annotation_sheet(index: int, table: Any) -> Sheet:
    if not table.Headers:
        return Sheet(table.Name)
    rows: list[Row] = [{} for _ in range(table.RowCount + 1)]
    order = _annotation_table.classify_header_order
    for place, header in sorted(enumerate(table.Headers), key=lambda pair: order(pair[1])):
        held = table.ColumnRefs[place].item
        cells = {key: table.ValueMap[key] for key in set(held.values())}
        has_unit = any(cell.tag == _UNIT_CELL for cell in cells.values())
        is_term, start = header.IsTermColumn, len(rows[0])
        texts = {
            key: _filled(_cell_texts(is_term, has_unit, cell), start) for key, cell in cells.items()
        }
        rows[0] |= _filled(_header_texts(has_unit, header), start)
        for row, key in held.items():
            rows[row + 1] |= texts[key]
    return Sheet(table.Name, rows, f"annotationTable{index}")


def datamap_sheet(datamap: Any) -> Sheet:
    columns = [items(column) for column in _datamap_columns.to_fs_columns(datamap.DataContexts)]
    return Sheet(
        "isa_datamap", [_filled(row, 0) for row in zip(*columns, strict=True)], "datamapTable"
    )


def _filled(texts: Iterable[str], start: int) -> Row:
    return {at: text for at, text in enumerate(texts, start) if text}
