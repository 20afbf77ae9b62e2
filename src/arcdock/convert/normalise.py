"""The one step that turns any valid crate into nodes that arctrl can map without loss or error."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from arcdock.convert import names
from arcdock.convert.nodes import LinkedNode
from arcdock.convert.normalise_metadata import Metadata
from arcdock.convert.normalise_processes import Processes
from arcdock.convert.reading import Reader
from arcdock.crate.graph import id_of, unwrapped
from arcdock.crate.payload import ROOT_ID, Node

FOLDERS = {"Study": "studies", "Assay": "assays", "Workflow": "workflows", "Run": "runs"}
WORKFLOW_TYPES = ["ComputationalWorkflow", "SoftwareSourceCode", "LabProtocol"]

_DATES = ("dateCreated", "datePublished", "dateModified")
_ORIGINAL_IDENTIFIER = "Original identifier"


@dataclass(frozen=True, slots=True)
class Part:
    """The investigation, or one of its studies, assays, workflows and runs."""

    kind: str
    node: LinkedNode
    # The entity that describes the CWL of a workflow or run.
    cwl: Node | None = None


class Normaliser:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._graph = reader.graph
        self._adjustments = reader.adjustments
        self._metadata = Metadata(reader)
        self._processes = Processes(reader, self._metadata)

    def parts(self, identifier: str) -> list[Part]:
        """The investigation first, then the rest in an order that the crate's own does not sway."""
        root = self._graph.by_id[ROOT_ID]
        self._reader.text(root, "identifier")  # Reports further values.
        name = names.investigation_identifier(identifier)
        parts = [self._part("Investigation", root, identifier, name)]
        for kind, entities in self._datasets(root).items():
            originals = {entity["@id"]: self._identifier(entity) for entity in entities}
            # Of two with one identifier, the one that lives in that folder keeps it.
            entities.sort(key=lambda e: e["@id"] != f"{FOLDERS[kind]}/{originals[e['@id']]}/")
            claims = [(originals[entity["@id"]], entity["@id"]) for entity in entities]
            for entity, name in zip(entities, names.folder_names(claims), strict=True):
                parts.append(self._part(kind, entity, originals[entity["@id"]], name))
        self._processes.report_unshown()
        return parts

    def _datasets(self, root: Node) -> dict[str, list[Node]]:
        listed = {id_of(part) for part in unwrapped(root.get("hasPart")) if type(part) is dict}
        for key in sorted(listed - self._graph.by_id.keys() - {""}):
            self._adjustments.add("The root's part {} is not in the crate.", key)
        datasets: dict[str, list[Node]] = {kind: [] for kind in FOLDERS}
        for key, entity in self._graph.by_id.items():
            if "additionalType" not in entity or key == ROOT_ID:
                continue
            types = self._graph.types(entity)
            if "Dataset" in types or (key in listed and "ComputationalWorkflow" not in types):
                for kind in datasets.keys() & self._graph.types(entity, "additionalType"):
                    datasets[kind].append(entity)
                    if key not in listed:
                        self._adjustments.add(
                            "The root does not list {}, but it was included.", key
                        )
        return datasets

    def _identifier(self, entity: Node) -> str:
        if identifier := (self._reader.text(entity, "identifier") or "").strip():
            return identifier
        identifier = unquote(entity["@id"]).rstrip("/").rpartition("/")[2].lstrip("#").strip()
        self._adjustments.add("{} has no identifier; {} was used.", entity["@id"], identifier)
        return identifier

    def _part(self, kind: str, entity: Node, original: str, identifier: str) -> Part:
        reader, metadata = self._reader, self._metadata
        reader.expect_type(entity, "Dataset")
        fields = reader.fields(entity, "name", "description")
        fields["identifier"] = identifier
        fields["creator"] = [metadata.person(one) for one in reader.linked(entity, "creator")]
        fields["comment"] = metadata.comments(entity)
        if identifier != original:
            self._adjustments.add("The identifier {} became {}.", original, identifier)
            kept = {"name": _ORIGINAL_IDENTIFIER, "text": original}
            fields["comment"].append(LinkedNode(["Comment"], kept))
        if kind in ("Investigation", "Study"):
            fields |= reader.fields(entity, "headline", *_DATES)
            cited = reader.linked(entity, "citation")
            fields["citation"] = [metadata.publication(one) for one in cited]
        if kind in ("Assay", "Run"):
            for key in ("measurementMethod", "measurementTechnique"):
                fields[key] = metadata.term(reader.first_linked(entity, key))
        if kind != "Investigation":
            fields["variableMeasured"] = self._variables(kind, entity)
        cwl = None
        processes = self._about(entity) if kind in ("Study", "Assay", "Run") else []
        if kind in ("Workflow", "Run"):
            cwl = self._workflow(entity, "mainEntity")
            if invocation := next(filter(self._is_invocation, processes), None):
                processes.remove(invocation)
                self._processes.mark_shown(invocation)
                cwl = cwl or self._workflow(invocation, "executesLabProtocol")
        fields["about"] = self._processes.processes(processes)
        if kind in ("Workflow", "Run"):
            self._add_frame_of_workflow(fields, cwl if kind == "Workflow" else None)
        return Part(kind, LinkedNode(["Dataset"], fields, [kind], entity["@id"]), cwl)

    def _about(self, dataset: Node) -> list[Node]:
        processes = []
        for entity in self._reader.linked(dataset, "about"):
            if "LabProcess" in self._graph.types(entity):
                processes.append(entity)
            else:
                self._reader.leave_out(dataset, "about", entity)
        return processes

    def _variables(self, kind: str, dataset: Node) -> list[LinkedNode]:
        """The rows of the datamap, and one measurement type."""
        nodes = []
        wants_type = kind in ("Assay", "Run")
        for entity in self._reader.linked(dataset, "variableMeasured"):
            if self._reader.text(entity, "name") == "FragmentDescriptor":
                nodes.append(self._processes.fragment(entity))
            elif wants_type:
                wants_type = False
                code = self._metadata.accession(entity, "propertyID")
                fields = {"name": self._reader.name(entity), "propertyID": code}
                nodes.append(LinkedNode(["PropertyValue"], fields))
            else:
                self._reader.leave_out(dataset, "variableMeasured", entity)
        return [node for node in nodes if node]

    def _workflow(self, owner: Node, key: str) -> Node | None:
        for entity in self._reader.linked(owner, key):
            if "ComputationalWorkflow" in self._graph.types(entity):
                return entity
        return None

    def _is_invocation(self, process: Node) -> bool:
        return (
            "CreateAction" in self._graph.types(process)
            and self._workflow(process, "executesLabProtocol") is not None
        )

    def _add_frame_of_workflow(self, fields: dict[str, Any], described: Node | None) -> None:
        """arctrl insists on a protocol and an invocation. The CWL itself is mapped apart."""
        about = (
            self._processes.protocol(described | {"@type": "LabProtocol"}) if described else None
        )
        properties = (about.properties if about else {}) | {"additionalType": "Tool"}
        protocol = LinkedNode(WORKFLOW_TYPES, properties)
        call = {"name": "", "instrument": protocol, "executesLabProtocol": protocol}
        fields["mainEntity"] = [protocol]
        # No entity's id can hold a lone surrogate, so no process is mistaken for this one.
        fields["about"].insert(0, LinkedNode(["CreateAction", "LabProcess"], call, id="\ud800"))
