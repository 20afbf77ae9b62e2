"""Processes and all that their tables show, as rows of cells."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import zip_longest
from operator import itemgetter
from typing import Any

from arcdock.convert import isa, names
from arcdock.convert.metadata import Metadata
from arcdock.convert.reading import Reader, label_of
from arcdock.convert.tables import PROTOCOL_TEXTS, PROTOCOL_TYPE, Cell, Cells, Header, Table
from arcdock.crate.graph import id_of
from arcdock.crate.payload import Node, text_of

_NUMBERED = re.compile(r"(.*)_([0-9]{1,9})")
_INDEX = re.compile(r"\s*[-+]?[0-9]{1,9}\s*")
_LAST = 10_000
_COMPONENTS = ("computationalTool", "reagent", "labEquipment")
_CHARACTERISTIC, _FACTOR = "CharacteristicValue", "FactorValue"
_DESCRIBES_FRAGMENT = (
    *("value", "valueReference", "unitText", "unitCode", "measurementMethod", "description"),
    *("alternateName", "disambiguatingDescription"),
)

# Each with the index of its column.
type Values = list[tuple[int, tuple[Header, Cell]]]


class Processes:
    def __init__(self, reader: Reader, metadata: Metadata) -> None:
        self._reader = reader
        self._metadata = metadata
        self._adjustments = reader.adjustments
        self._types_of = reader.graph.types
        self._built: dict[tuple[str, ...], Any] = {}
        self._shown: set[tuple[str, str]] = set()
        self._sample_values: dict[tuple[str, str], None] = {}

    def tables(self, processes: list[Node]) -> list[Table]:
        """A number at the end of a name is that of a row, as in arctrl. Rows start at 0 or 1."""
        rows: defaultdict[str, list[Cells]] = defaultdict(list)
        numbers: defaultdict[str, list[int]] = defaultdict(list)
        for process in processes:
            if (name := self._reader.text(process, "name")) is None:
                self._adjustments.add("The process {} has no name.", label_of(process))
            protocol = self._reader.first_linked(process, "executesLabProtocol") or {}
            if found := _NUMBERED.fullmatch(name or ""):
                numbers[found[1]].append(int(found[2]))
                name = found[1]
            elif not (name or "").strip():
                name = self._reader.text(protocol, "name") or name
            rows[name or ""] += self._rows(process, protocol)
        for table in (table for table, found in numbers.items() if min(found) > 1):
            self._adjustments.add(
                "Processes such as {} became rows of the table {}, without their numbers.",
                f"{table}_{numbers[table][0]}",
                table,
            )
        return [Table(*pair) for pair in rows.items()]

    def _rows(self, process: Node, protocol: Node) -> list[Cells]:
        self.mark_shown(process)
        described, components = self._once(self.protocol, protocol)
        own = components + self.values(process, "parameterValue", "Parameter")
        notes = self._metadata.packed_comments(process)
        comments = [(Header("Comment", note.Name), Cell(note.Value)) for note in notes]
        inputs = self._ends(process, "object", "Input", _CHARACTERISTIC)
        outputs = self._ends(process, "result", "Output", _FACTOR)
        rows = []
        for (used, before), (made, after) in self._paired(process, inputs, outputs):
            values = map(itemgetter(1), sorted(before + own + after, key=itemgetter(0)))
            rows.append([*used, *described, *values, *comments, *made])
        return rows

    def protocol(self, entity: Node) -> tuple[Cells, Values]:
        """What describes it, and its components."""
        self._reader.expect_type(entity, "LabProtocol")
        texts = self._reader.fields(entity, *PROTOCOL_TEXTS).items()
        cells = [(PROTOCOL_TEXTS[key], Cell(text)) for key, text in texts if text is not None]
        if type(use := entity.get("intendedUse")) is str:
            cells.append((PROTOCOL_TYPE, Cell(use, isa.Term(use))))
        elif purpose := self._reader.first_linked(entity, "intendedUse"):
            term = self._metadata.term(purpose)
            self._accession(purpose, "termCode")
            cells.append((PROTOCOL_TYPE, Cell(term.NameText, term)))
        return cells, [one for key in _COMPONENTS for one in self.values(entity, key, "Component")]

    def values(self, owner: Node, key: str, kind: str) -> Values:
        return [self._once(self._value, one, kind) for one in self._reader.linked(owner, key)]

    def fragment(self, entity: Node) -> Any:
        """A row of a datamap."""
        if (subject := self._reader.first_linked(entity, "subjectOf")) is None:
            self._adjustments.add("{} describes no data; it was left out.", label_of(entity))
            return None
        if any(key in entity for key in _DESCRIBES_FRAGMENT):
            self._adjustments.add(
                "arctrl does not carry explications, units and notes into a datamap; "
                "they are only in ro-crate-metadata.json."
            )
        file = self._file(subject)
        kind = self._metadata.term(self._reader.first_linked(subject, "pattern"))
        return isa.DataContext(None, file.text, None, *file.formats, object_type=kind)

    def report_unshown(self) -> None:
        for key, entity in self._reader.graph.by_id.items():
            if "LabProcess" in self._types_of(entity) and (key, "LabProcess") not in self._shown:
                self._adjustments.add("No study, assay or run is about the process {}.", key)
        for sample, kind in self._sample_values:
            if (sample, kind) not in self._shown:
                self._adjustments.add(
                    "{} is no process's output, so no table shows its factors."
                    if kind == _FACTOR
                    else "{} is no process's input, so no table shows its characteristics.",
                    sample,
                )

    def mark_shown(self, process: Node) -> None:
        self._shown.add((id_of(process), "LabProcess"))

    def _once[T](self, build: Callable[..., T], entity: Node, *more: str) -> T:
        key = (build.__name__, id_of(entity), *more)
        if not key[1] or key not in self._built:
            self._built[key] = build(entity, *more)
        built: T = self._built[key]
        return built

    def _ends(self, process: Node, key: str, side: str, shows: str) -> list[tuple[Cells, Values]]:
        ends = []
        # Dropping a lost input would pair each later one with the wrong output.
        for entity in self._reader.linked(process, key, keep_lost=True):
            self._shown.add((id_of(entity), shows))
            ends.append(([self._end(entity, side)], self._once(self._properties, entity)[shows]))
        return ends

    def _paired(self, process: Node, inputs: list[Any], outputs: list[Any]) -> list[Any]:
        fewer, more = sorted((len(inputs), len(outputs)))
        if fewer not in (0, more):
            self._adjustments.add(
                "The process {} has unequal numbers of inputs and outputs; "
                + ("the single one is repeated." if fewer == 1 else "the rest stand alone."),
                label_of(process),
            )
        if fewer == 1:
            inputs, outputs = inputs * (more // len(inputs)), outputs * (more // len(outputs))
        nothing: tuple[Cells, Values] = [], []
        return list(zip_longest(inputs or [nothing], outputs, fillvalue=nothing))

    def _end(self, entity: Node, side: str) -> tuple[Header, Cell]:
        types = self._types_of(entity) or ["Sample"]
        kinds = self._types_of(entity, "additionalType")
        if "Sample" in types:
            is_source = side == "Input" and "Source" in kinds
            kind = (
                "Source Name" if is_source else "Material" if "Material" in kinds else "Sample Name"
            )
        elif "File" in types:
            return Header(side, "Data"), self._file(entity)
        else:
            kind = self._header(entity, types[0])
        return Header(side, kind), Cell(self._reader.name(entity))

    def _properties(self, sample: Node) -> dict[str, Values]:
        found: dict[str, Values] = {_CHARACTERISTIC: [], _FACTOR: []}
        for entity in self._reader.linked(sample, "additionalProperty"):
            kinds = self._types_of(entity, "additionalType")
            kind = _FACTOR if _FACTOR in kinds else _CHARACTERISTIC
            found[kind].append(self._once(self._value, entity, kind.removesuffix("Value")))
            if kind not in kinds and "MaterialAttributeValue" not in kinds:
                self._adjustments.add("{} was read as a {}.", label_of(entity), kind)
            self._sample_values[id_of(sample), kind] = None
        return found

    def _file(self, entity: Node) -> Cell:
        formats = tuple(self._reader.text(entity, k) or "" for k in ("encodingFormat", "usageInfo"))
        return Cell(self._reader.name(entity).strip("#"), formats=formats)

    def _value(self, entity: Node, kind: str) -> tuple[int, tuple[Header, Cell]]:
        reader, annotation = self._reader, self._metadata.annotation
        reader.expect_type(entity, "PropertyValue")
        value, unit = reader.text(entity, "value"), reader.text(entity, "unitText")
        name = self._header(entity, reader.name(entity))
        keys = ("propertyID", "valueReference", "unitCode")
        code, reference, unit_code = (self._accession(entity, key) for key in keys)
        has_unit = unit is not None or unit_code is not None
        if has_unit and reference:
            self._adjustments.add(
                "{} has both a unit and a term; its cell shows the unit.", label_of(entity)
            )
        term = annotation(unit, unit_code) if has_unit else annotation(value, reference)
        index = _INDEX.fullmatch(text_of(entity.get("columnIndex")) or "")
        header = Header(kind, name, annotation(name, code))
        return int(index[0]) if index else _LAST, (header, Cell(value or "", term, has_unit))

    def _accession(self, entity: Node, key: str) -> str | None:
        code = self._metadata.accession(entity, key)
        if code and self._metadata.annotation(None, code).TANInfo is None:
            self._adjustments.add("{} is not an accession that a table can show.", code)
        return code

    def _header(self, entity: Node, original: str) -> str:
        if (name := names.label(original)) != original:
            self._adjustments.add("The column of {} is called {}.", label_of(entity), name)
        return name
