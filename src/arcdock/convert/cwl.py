"""Writes the CWL file of a workflow or run. If that fails, the rest of the ARC is still made."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from arcdock.convert import private_arctrl
from arcdock.convert.nodes import LinkedNode
from arcdock.convert.reading import Reader
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node

_workflows = private_arctrl.module("Conversion.workflow")
_encoding = private_arctrl.module("CWL.encode")
_decoding = private_arctrl.module("CWL.decode")

EMPTY_CWL = "cwlVersion: v1.2\nclass: Operation\ninputs: []\noutputs: []\n"

# Texts that need no quoting in YAML. A file with only such texts need not be parsed as a check.
_PLAIN_NAME = re.compile(r"(\.{1,2}/)*\w[\w./-]*", re.ASCII)
# arctrl does not quote names, so YAML must read them back as they are.
_NAME = re.compile(r"\w[\w ./-]*")
_PLAIN_TYPE = re.compile(r"(File|Directory|string|int|long|float|double|boolean)(\[\])?\??")
_OTHER_TYPE = re.compile(r"stdout|null|.*[\[{:].*", re.DOTALL)
# CWL's types, by the schema.org names that Workflow RO-Crate uses for them.
_TYPES = {
    "Text": "string",
    "URL": "string",
    "Integer": "int",
    "Float": "float",
    "Number": "float",
    "Boolean": "boolean",
    "Dataset": "Directory",
}
_CLASSES = (
    "ToolDescription",
    "WorkflowDescription",
    "ExpressionToolDescription",
    "OperationDescription",
)


class Cwl(NamedTuple):
    text: str
    # The type of each input, by its name.
    inputs: dict[str, str]


class CwlWriter:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._written: dict[int, Cwl | None] = {}
        self._all_plain = True

    def written(self, protocol: Node) -> Cwl | None:
        if id(protocol) not in self._written:
            try:
                self._written[id(protocol)] = self._write(protocol)
            except MemoryError:
                raise
            except Exception:  # arctrl raises nothing more specific.
                self._written[id(protocol)] = None
        return self._written[id(protocol)]

    def _write(self, protocol: Node) -> Cwl:
        self._all_plain = True
        node = self._protocol(protocol)
        unit = _workflows.WorkflowConversion_decomposeWorkflowProtocolToProcessingUnit_ZB11202F(
            node, False, None, None
        )
        text: str = _encoding.encode_processing_unit(unit)
        if not self._all_plain:
            # arctrl does not quote all that YAML needs quoted, and then cannot open the ARC.
            _decoding.Decode_decodeCWLProcessingUnit(text)
        inputs = node.properties["input"]
        return Cwl(text, {one.properties["name"]: one.AdditionalType[0] for one in inputs})

    def _protocol(self, entity: Node) -> LinkedNode:
        reader = self._reader
        kinds = reader.take_types(entity, "workflowprotocol", *map(str.lower, _CLASSES))
        kind = next((kind for kind in _CLASSES if kind.lower() in kinds), None)
        properties: dict[str, Any] = {
            key: list(map(self._parameter, self._named_once(entity, key, self._type_of)))
            for key in ("input", "output")
        }
        if kind in (None, "WorkflowDescription"):
            steps = self._named_once(entity, "hasPart", lambda one: reader.peek(one, "identifier"))
            properties["hasPart"] = [self._node(one, "name", "identifier") for one in steps]
            kind = "WorkflowDescription" if steps else kind
        elif kind == "ExpressionToolDescription":
            properties["description"] = reader.text(entity, "description") or None
            self._all_plain = False
        properties["additionalType"] = kind or "ToolDescription"
        return LinkedNode(["ComputationalWorkflow"], properties, id=id_of(entity))

    def _named_once(self, owner: Node, key: str, is_complete: Callable[[Node], str]) -> list[Node]:
        """The complete entities in `key` whose names are valid and unique, as CWL's maps require.

        The others stay unread, and so end up in a comment.
        """
        taken: set[str] = set()

        def fits(entity: Node) -> bool:
            name = self._reader.peek(entity, "name")
            if name in taken or not _NAME.fullmatch(name) or not is_complete(entity):
                return False
            taken.add(name)
            return True

        return self._reader.linked(owner, key, fits)

    def _type_of(self, parameter: Node) -> str:
        given = self._reader.peek(parameter, "additionalType")
        kind = _TYPES.get(given.rpartition("/")[2], given)
        is_known = _PLAIN_TYPE.fullmatch(kind) or (_OTHER_TYPE.fullmatch(kind) and "//" not in kind)
        return kind if is_known else ""

    def _parameter(self, entity: Node) -> LinkedNode:
        reader = self._reader
        node = self._node(entity, "name")
        node.SchemaType, node.AdditionalType = ["FormalParameter"], [self._type_of(entity)]
        reader.text(entity, "additionalType")
        self._all_plain &= bool(_PLAIN_TYPE.fullmatch(node.AdditionalType[0]))
        for required in unwrapped(entity.get("valueRequired")):
            if type(required) is bool:
                node.properties["valueRequired"] = required
                reader.take(entity, "valueRequired", required)
        bindings = reader.linked(
            entity, "identifier", lambda one: one.get("name") in ("Prefix", "Position", "Glob")
        )
        node.properties["identifier"] = [self._node(one, "name", "value") for one in bindings]
        return node

    def _node(self, entity: Node, *keys: str) -> LinkedNode:
        fields = {key: self._reader.text(entity, key).strip() for key in keys}
        self._all_plain &= all(map(_PLAIN_NAME.fullmatch, fields.values()))
        return LinkedNode(self._reader.graph.types(entity), fields, id=id_of(entity))
