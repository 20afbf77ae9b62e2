"""The CWL file of a workflow or run. One that cannot be made costs the ARC that file alone."""

import re
from typing import Any

from arcdock.convert import private_arctrl
from arcdock.convert.entities import as_json
from arcdock.convert.nodes import LinkedNode
from arcdock.convert.reading import Reader, label_of
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import Node

_workflows = private_arctrl.module("Conversion.workflow")
_encoding = private_arctrl.module("CWL.encode")
_decoding = private_arctrl.module("CWL.decode")

# Texts that need no quoting, which spares reading the file back.
_PLAIN_NAME = re.compile(r"\w[\w./-]*", re.ASCII)
_PLAIN_TYPE = re.compile(r"\w+(\[\])?\??", re.ASCII)


class CwlWriter:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._graph = reader.graph
        self._written: dict[str, str | None] = {}
        self._all_plain = True

    def text(self, protocol: Node) -> str | None:
        label = label_of(protocol)
        if label not in self._written:
            try:
                self._written[label] = self._write(protocol)
            except MemoryError:
                raise
            except Exception:  # arctrl raises nothing more specific.
                self._written[label] = None
                self._reader.adjustments.add("No valid CWL file can be made of {}.", label)
        return self._written[label]

    def TryGetNode(self, key: str) -> LinkedNode | None:
        """arctrl looks up the steps of a workflow by path, as on its `LDGraph`."""
        if (entity := self._graph.by_id.get(key)) is None:
            return None
        node = self._protocol(entity)
        main = self._reader.linked(entity, "mainEntity")
        node.properties["mainEntity"] = [self._protocol(one) for one in main]
        return node

    def _write(self, protocol: Node) -> str:
        self._all_plain = True
        unit = _workflows.WorkflowConversion_decomposeWorkflowProtocolToProcessingUnit_ZB11202F(
            self._protocol(protocol), None, None, self
        )
        text: str = _encoding.encode_processing_unit(unit)
        if not self._all_plain:
            # arctrl does not quote all that YAML needs quoted, and then cannot open the ARC.
            _decoding.Decode_decodeCWLProcessingUnit(text)
        return text

    def _protocol(self, entity: Node) -> LinkedNode:
        node = self._node(entity, "name", "identifier")
        node.properties["additionalType"] = node.AdditionalType or "Tool"
        if "ExpressionTool" in "".join(node.AdditionalType):
            node.properties["description"] = self._reader.text(entity, "description")
            self._all_plain = False
        for key in ("input", "output"):
            parameters = [self._parameter(one) for one in self._reader.linked(entity, key)]
            node.properties[key] = self._named_once(entity, key, parameters)
        # The order of hasPart is no content, and CWL gives none to steps.
        steps = {
            "@id": id_of(entity),
            "hasPart": sorted(unwrapped(entity.get("hasPart")), key=as_json),
        }
        found = [
            self._node(one, "name", "identifier") for one in self._reader.linked(steps, "hasPart")
        ]
        is_workflow = node.AdditionalType[:1] == ["WorkflowDescription"]
        node.properties["hasPart"] = (
            self._named_once(entity, "hasPart", found) if is_workflow else []
        )
        return node

    def _named_once(self, owner: Node, key: str, nodes: list[LinkedNode]) -> list[LinkedNode]:
        """CWL keeps them in a map by name."""
        by_name: dict[str | None, LinkedNode] = {}
        for node in nodes:
            if by_name.setdefault(node.properties.get("name"), node) is not node:
                self._reader.leave_out(owner, key, {"@id": node.Id})
        return list(by_name.values())

    def _parameter(self, entity: Node) -> LinkedNode:
        node = self._node(entity, "name")
        if "FormalParameter" not in node.SchemaType or not node.AdditionalType:
            self._reader.adjustments.add("The parameter {} has no CWL type.", label_of(entity))
        self._note_texts(node.AdditionalType, _PLAIN_TYPE)
        node.properties["valueRequired"] = unwrapped(entity.get("valueRequired"))
        bindings = self._reader.linked(entity, "identifier")
        node.properties["identifier"] = [self._node(one, "name", "value") for one in bindings]
        return node

    def _node(self, entity: Node, *keys: str) -> LinkedNode:
        fields = self._reader.fields(entity, *keys)
        self._note_texts(list(fields.values()), _PLAIN_NAME)
        kinds = [kind for kind in unwrapped(entity.get("additionalType")) if type(kind) is str]
        return LinkedNode(self._graph.types(entity), fields, kinds, id_of(entity))

    def _note_texts(self, texts: list[Any], plain: re.Pattern[str]) -> None:
        self._all_plain &= all(text is None or plain.fullmatch(text) for text in texts)
