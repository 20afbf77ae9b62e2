"""Processes and all that their tables show, in the form that arctrl's mapping reads."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from arcdock.convert import names, private_arctrl
from arcdock.convert.nodes import LinkedNode
from arcdock.convert.normalise_metadata import Metadata
from arcdock.convert.reading import Reader, label_of
from arcdock.crate.graph import id_of
from arcdock.crate.payload import Node, text_of

_patterns = private_arctrl.module("Core.Helper.regex")

_NUMBERED = re.compile(r"(.*)_([0-9]{1,9})")
_COMPONENTS = ("computationalTool", "labEquipment", "reagent")
_CHARACTERISTIC, _FACTOR = "CharacteristicValue", "FactorValue"
_SAMPLE_VALUE_KINDS = frozenset({_CHARACTERISTIC, "MaterialAttributeValue", _FACTOR})
_DESCRIBES_FRAGMENT = (
    *("value", "valueReference", "unitText", "unitCode", "measurementMethod", "description"),
    *("alternateName", "disambiguatingDescription"),
)


class Processes:
    def __init__(self, reader: Reader, metadata: Metadata) -> None:
        self._reader = reader
        self._metadata = metadata
        self._adjustments = reader.adjustments
        self._types_of = reader.graph.types
        self._parse_accession = cache(_patterns.try_parse_term_annotation)
        self._built: dict[tuple[str, str], LinkedNode] = {}
        self._shown: set[tuple[str, str]] = set()
        self._sample_values: dict[tuple[str, str], None] = {}

    def processes(self, entities: list[Node]) -> list[LinkedNode]:
        nodes = [node for entity in entities for node in self._process(entity)]
        # arctrl takes a number at the end of a name for that of a row. Rows start at 0 or 1.
        numbers: defaultdict[str, list[int]] = defaultdict(list)
        for node in nodes:
            if found := _NUMBERED.fullmatch(node.properties["name"]):
                numbers[found[1]].append(int(found[2]))
        for table in (table for table, rows in numbers.items() if min(rows) > 1):
            self._adjustments.add(
                "Processes such as {} became rows of the table {}, without their numbers.",
                f"{table}_{numbers[table][0]}",
                table,
            )
        return nodes

    def _process(self, entity: Node) -> list[LinkedNode]:
        """One node, or two where inputs or outputs are left without a partner."""
        reader = self._reader
        self.mark_shown(entity)
        if (name := reader.text(entity, "name")) is None:
            self._adjustments.add("The process {} has no name.", label_of(entity))
        protocol = reader.first_linked(entity, "executesLabProtocol")
        fields = {
            "name": name or "",
            "executesLabProtocol": protocol and self._once(self.protocol, protocol),
            "parameterValue": self.values(entity, "parameterValue"),
            "disambiguatingDescription": self._metadata.packed_comments(entity),
        }
        inputs = self._ends(entity, "object", _CHARACTERISTIC)
        outputs = self._ends(entity, "result", _FACTOR)
        return [
            LinkedNode(["LabProcess"], fields | {"object": used, "result": made}, id=id_of(entity))
            for used, made in self._paired(entity, inputs, outputs)
        ]

    def protocol(self, entity: Node) -> LinkedNode:
        self._reader.expect_type(entity, "LabProtocol")
        fields = self._reader.fields(entity, "name", "description", "url", "version")
        if type(use := entity.get("intendedUse")) is str:
            fields["intendedUse"] = use
        elif purpose := self._reader.first_linked(entity, "intendedUse"):
            fields["intendedUse"] = self._metadata.term(purpose)
            self._accession(purpose, "termCode")
        fields |= {key: self.values(entity, key) for key in _COMPONENTS if key in entity}
        return LinkedNode(["LabProtocol"], fields, id=id_of(entity))

    def values(self, owner: Node, key: str) -> list[LinkedNode]:
        return [self._once(self._value, entity) for entity in self._reader.linked(owner, key)]

    def fragment(self, entity: Node) -> LinkedNode | None:
        """A row of a datamap."""
        if (subject := self._reader.first_linked(entity, "subjectOf")) is None:
            self._adjustments.add("{} describes no data; it was left out.", label_of(entity))
            return None
        if any(key in entity for key in _DESCRIBES_FRAGMENT):
            self._adjustments.add(
                "arctrl does not carry explications, units and notes into a datamap; "
                "they are only in ro-crate-metadata.json."
            )
        data = self._file(subject)
        data.properties["pattern"] = self._metadata.term(
            self._reader.first_linked(subject, "pattern")
        )
        return LinkedNode(["PropertyValue"], {"name": "FragmentDescriptor", "subjectOf": data})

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

    def _once(self, build: Callable[[Node], LinkedNode], entity: Node) -> LinkedNode:
        if not id_of(entity):
            return build(entity)
        key = (build.__name__, entity["@id"])
        if (node := self._built.get(key)) is None:
            node = self._built[key] = build(entity)
        return node

    def _ends(self, process: Node, key: str, shows: str) -> list[LinkedNode]:
        # Dropping a lost input would pair each later one with the wrong output.
        entities = self._reader.linked(process, key, keep_lost=True)
        self._shown.update((id_of(e), shows) for e in entities if "additionalProperty" in e)
        return [self._once(self._end, entity) for entity in entities]

    def _paired(
        self, process: Node, inputs: list[LinkedNode], outputs: list[LinkedNode]
    ) -> list[tuple[list[LinkedNode], list[LinkedNode]]]:
        """arctrl pairs by position and drops what is left over."""
        fewer, more = sorted((len(inputs), len(outputs)))
        if fewer in (0, more):
            return [(inputs, outputs)]
        self._adjustments.add(
            "The process {} has unequal numbers of inputs and outputs; "
            + ("the single one is repeated." if fewer == 1 else "the rest stand alone."),
            label_of(process),
        )
        if fewer == 1:
            return [(inputs * (more // len(inputs)), outputs * (more // len(outputs)))]
        return [(inputs[:fewer], outputs[:fewer]), (inputs[fewer:], outputs[fewer:])]

    def _end(self, entity: Node) -> LinkedNode:
        types = self._types_of(entity) or ["Sample"]
        if "File" in types and "Sample" not in types:
            node = self._file(entity)
        else:
            kind = "Sample" if "Sample" in types else self._header(entity, types[0])
            kinds = self._types_of(entity, "additionalType")
            node = LinkedNode([kind], {"name": self._reader.name(entity)}, kinds)
        if "additionalProperty" in entity:
            values = node.properties["additionalProperty"] = self.values(
                entity, "additionalProperty"
            )
            for value in values:
                kinds = value.AdditionalType
                if _SAMPLE_VALUE_KINDS.isdisjoint(kinds):
                    self._adjustments.add("{} was read as a {}.", value.Id, _CHARACTERISTIC)
                    kinds.append(_CHARACTERISTIC)
                shows = _FACTOR if _FACTOR in kinds else _CHARACTERISTIC
                self._sample_values[id_of(entity), shows] = None
        return node

    def _file(self, entity: Node) -> LinkedNode:
        fields = self._reader.fields(entity, "encodingFormat", "usageInfo")
        fields["name"] = self._reader.name(entity)
        return LinkedNode(["File"], fields)

    def _value(self, entity: Node) -> LinkedNode:
        self._reader.expect_type(entity, "PropertyValue")
        fields = self._reader.fields(entity, "value", "unitText")
        fields["columnIndex"] = text_of(entity.get("columnIndex"))
        fields["name"] = self._header(entity, self._reader.name(entity))
        for key in ("propertyID", "valueReference", "unitCode"):
            if key in entity:
                fields[key] = self._accession(entity, key)
        has_unit = fields.get("unitText") is not None or fields.get("unitCode") is not None
        if has_unit and fields.pop("valueReference", None):
            self._adjustments.add(
                "{} has both a unit and a term; its cell shows the unit.", label_of(entity)
            )
        kinds = self._types_of(entity, "additionalType")
        return LinkedNode(["PropertyValue"], fields, kinds, label_of(entity))

    def _accession(self, entity: Node, key: str) -> str | None:
        code = self._metadata.accession(entity, key)
        if code and self._parse_accession(code) is None:
            self._adjustments.add("{} is not an accession that a table can show.", code)
        return code

    def _header(self, entity: Node, original: str) -> str:
        if (name := names.label(original)) != original:
            self._adjustments.add("The column of {} is called {}.", label_of(entity), name)
        return name
