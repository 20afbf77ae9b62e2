"""Turns a crate's processes, with their samples, protocols and values, into annotation tables."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from arcdock.convert import names
from arcdock.convert.comments import Comment, Comments, in_comments
from arcdock.convert.layout import Layout
from arcdock.convert.reading import Reader, label_of
from arcdock.convert.tables import PROTOCOL_TEXTS, PROTOCOL_TYPE, Cell, Cells, Header, Table
from arcdock.convert.terms import Term, linked_term, read_term
from arcdock.convert.values import file_cell, header_name, property_value, read_date
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node
from arcdock.dataset.people import credited
from arcdock.dataset.wording import caption

_NUMBERED = re.compile(r"(.+)_([0-9]{1,9})", re.DOTALL)
_INDEX = re.compile(r"[-+]?[0-9]{1,9}")
_COMPONENTS = ("computationalTool", "reagent", "labEquipment")
_DATA_TYPES = frozenset(
    {"file", "datadownload", "dataset", "imageobject", "audioobject", "videoobject"}
)
# Sort keys for a row's cells. Values with a columnIndex come first, then the others, then comments.
_UNNUMBERED, _LAST = 10**9, 10**9 + 1

type _Placed = list[tuple[int, tuple[Header, Cell]]]


class _Block(NamedTuple):
    """What a row says of a sample, a protocol or a process. Many rows may share it."""

    # The cells that name the sample, protocol or process. Unlike `rest`, they are never left out.
    head: Cells
    rest: _Placed


class Processes:
    """Builds the annotation tables of one crate.

    To limit their size, once they hold `allowance` cells, values that rows share are written only
    in the first of those rows.
    """

    def __init__(self, reader: Reader, comments: Comments, layout: Layout, allowance: int) -> None:
        self._reader = reader
        self._comments = comments
        self._layout = layout
        self._allowance = allowance
        self._built: dict[tuple[Any, ...], Any] = {}
        self._shown: dict[int, _Block] = {}

    def tables(self, processes: list[Node]) -> list[Table]:
        rows: defaultdict[str, list[list[_Block]]] = defaultdict(list)
        for process, (table, notes) in zip(processes, self._table_names(processes), strict=True):
            rows[table] += self._rows(process, notes)
        tables: dict[str, list[Cells]] = {}
        for name, blocks in rows.items():
            for part, cells in self._by_kind_of_ends(name, self._filled(name, blocks)).items():
                while part in tables or (part != name and part in rows):
                    part += "+"
                tables[part] = cells
        return [Table(name, cells) for name, cells in tables.items()]

    def components(self, protocol: Node, key: str) -> list[tuple[Header, Cell]]:
        """The components of a workflow's protocol. Their unread values go to its comments."""
        return [self._component(one, key) for one in self._reader.linked(protocol, key)]

    def _table_names(self, processes: list[Node]) -> list[tuple[str, list[Comment]]]:
        """The table of each process, and comments for its row.

        As in arctrl, `Sowing_0` and `Sowing_1` are rows of `Sowing`. Where the numbers do not
        simply count the rows, a comment keeps each full name.
        """
        reader = self._reader
        given = [reader.text(process, "name") for process in processes]
        numbered = [_NUMBERED.fullmatch(name) for name in given]
        numbers: defaultdict[str, set[int]] = defaultdict(set)
        for match in filter(None, numbered):
            numbers[match[1]].add(int(match[2]))
        of_rows = {table for table, held in numbers.items() if max(held) == len(held) - 1}
        tables = []
        for process, name, found in zip(processes, given, numbered, strict=True):
            if found:
                tables.append((found[1], [] if found[1] in of_rows else [("Process name", name)]))
            else:
                protocol = reader.first_linked(process, "executesLabProtocol") or {}
                tables.append((name or reader.peek(protocol, "name"), []))
        return tables

    def _rows(self, process: Node, notes: list[Comment]) -> list[list[_Block]]:
        reader = self._reader
        reader.take_types(process, "workflowinvocation")
        protocol = reader.first_linked(process, "executesLabProtocol")
        shared = [] if protocol is None else [self._once(self._protocol, protocol)]
        # Broken references are kept: dropping an input would pair later ones with the wrong
        # outputs.
        inputs, outputs = (
            [
                self._once(self._end, one, side)
                for one in reader.linked(process, key, keep_lost=True)
            ]
            for key, side in (("object", "Input"), ("result", "Output"))
        )
        head = []
        if "agent" in process:
            performed = self._comments.handed_over(process, "agent")
            people = credited(performed, "agent", people=True)
            head.append((Header("Performer"), Cell("; ".join(one.name for one in people))))
            notes = notes + in_comments(performed.rest())
        if date := read_date(reader, process, "endTime"):
            head.append((Header("Date"), Cell(date)))
        rest = self._values(reader.linked(process, "parameterValue"), "Parameter")
        shared.append(_Block(head, rest + _as_cells(notes + self._comments.of(process))))
        return [
            [block for block in (used, *shared, made) if block]
            for used, made in self._paired(process, inputs, outputs)
        ]

    def _paired(self, process: Node, inputs: list[Any], outputs: list[Any]) -> list[Any]:
        """Pairs inputs with outputs by position. A single one goes with all of the other side."""
        fewer, more = sorted((len(inputs), len(outputs)))
        if fewer == 1:
            inputs, outputs = inputs * (more // len(inputs)), outputs * (more // len(outputs))
        elif fewer not in (0, more):
            self._reader.adjustments.add(
                "The process {} has unequal numbers of inputs and outputs; the rest stand alone.",
                label_of(process),
            )
        return list(zip_longest(inputs, outputs)) or [(None, None)]

    def _filled(self, table: str, rows: list[list[_Block]]) -> list[Cells]:
        size = sum(len(block.rest) for row in rows for block in row)
        if fits := size <= self._allowance:
            self._allowance -= size
        filled = []
        for row in rows:
            rest: _Placed = []
            for block in row:
                if fits or id(block) not in self._shown:
                    self._shown[id(block)] = block
                    rest += block.rest
                elif block.rest:
                    self._reader.adjustments.add(
                        "In the table {}, the values of a sample, protocol or process are only "
                        "in the first row that has it, because they would repeat too much.",
                        table,
                    )
            rest.sort(key=itemgetter(0))
            filled.append(
                [*(pair for block in row for pair in block.head), *map(itemgetter(1), rest)]
            )
        return filled

    def _by_kind_of_ends(self, table: str, rows: list[Cells]) -> dict[str, list[Cells]]:
        """Splits a table whose inputs or outputs differ in kind: ISA has one column for each."""
        ends = [tuple([h for h, _ in row if h.kind in ("Input", "Output")]) for row in rows]
        headers = {header for pair in set(ends) for header in pair}
        if len(headers) == len({header.kind for header in headers}):
            return {table: rows}
        self._reader.adjustments.add(
            "The table {} was split, because its inputs or outputs are of several kinds.", table
        )
        parts: defaultdict[str, list[Cells]] = defaultdict(list)
        numbers: dict[tuple[Header, ...], int] = {}
        for pair, row in zip(ends, rows, strict=True):
            number = numbers.setdefault(pair, len(numbers) + 1)
            parts[f"{table} ({number})" if number > 1 else table].append(row)
        return parts

    def _protocol(self, entity: Node) -> _Block:
        reader = self._reader
        head = [
            (header, Cell(reader.text(entity, key)))
            for key, header in PROTOCOL_TEXTS.items()
            if entity.get(key) is not None
        ]
        if purpose := linked_term(reader, entity, "intendedUse"):
            head.append((PROTOCOL_TYPE, Cell(purpose.Name, purpose)))
        rest = [one for key in _COMPONENTS for one in self._values(reader.linked(entity, key), key)]
        return _Block(head, rest + _as_cells(self._comments.of(entity, "Protocol: ")))

    def _end(self, entity: Node, side: str) -> _Block:
        reader = self._reader
        types, kinds = (
            reader.types(entity),
            reader.take_types(entity, "source", "sample", "material"),
        )
        if entity.keys() == {"@id"}:
            reader.adjustments.add("{} is not in the crate; its id holds its place.", id_of(entity))
        if "sample" not in types and types & _DATA_TYPES:
            kind, cell = "Data", file_cell(reader, entity)
        else:
            kind = "Material" if "material" in kinds | types else "Sample Name"
            if side == "Input" and "source" in kinds | types:
                kind = "Source Name"
            elif types and types.isdisjoint(("sample", "biosample", "material", "source")):
                kind = header_name(reader, entity, reader.graph.types(entity)[0])
            has_name = "name" in entity
            cell = Cell(
                reader.text(entity, "name") if has_name else reader.take_id(entity) or id_of(entity)
            )
        # A table shows the characteristics of its inputs and the factors of its outputs.
        values = {
            one: self._properties(entity, one)
            for one in sorted({side, *self._layout.sides_of(entity)})
        }
        notes = self._comments.of(entity, f"{side}: ")
        return _Block([(Header(side, kind), cell)], values[side] + _as_cells(notes))

    def _properties(self, sample: Node, side: str) -> _Placed:
        def is_shown(value: Node) -> bool:
            is_factor = "factorvalue" in self._reader.types(value, "additionalType")
            return is_factor == (side == "Output")

        found = self._reader.linked(sample, "additionalProperty", is_shown)
        return self._values(found, "Factor" if side == "Output" else "Characteristic")

    def _values(self, entities: list[Node], kind: str) -> _Placed:
        return [one for entity in entities for one in self._once(self._value, entity, kind)]

    def _value(self, entity: Node, kind: str) -> _Placed:
        reader = self._reader
        is_component = kind in _COMPONENTS
        pair = (
            self._component(entity, kind) if is_component else property_value(reader, entity, kind)
        )
        # A value that several tables share may have the index of each.
        indexes = [
            one for one in unwrapped(entity.get("columnIndex")) if _INDEX.fullmatch(str(one))
        ]
        for index in indexes:
            reader.take(entity, "columnIndex", index)
        notes = self._comments.of(entity, f"{pair[0].name}: ")
        return [(int(indexes[0]) if indexes else _UNNUMBERED, pair), *_as_cells(notes)]

    def _component(self, entity: Node, key: str) -> tuple[Header, Cell]:
        """A PropertyValue names its column. A tool or a term is itself the value."""
        if "value" in entity or "propertyvalue" in self._reader.types(entity):
            return property_value(self._reader, entity, "Component")
        term = read_term(self._reader, entity)
        return Header("Component", caption(key), Term(caption(key))), Cell(term.Name, term)

    def _once[T](self, build: Callable[..., T], entity: Node, *more: str) -> T:
        key = (build.__name__, id(entity), *more)
        if key not in self._built:
            self._built[key] = build(entity, *more)
        built: T = self._built[key]
        return built


def _as_cells(comments: list[Comment]) -> _Placed:
    return [(_LAST, (Header("Comment", names.label(name)), Cell(text))) for name, text in comments]
